import { Badge, type BadgeProps, Callout, Flex, Heading, Text } from "@radix-ui/themes";
import type { ReactNode } from "react";
import type { Status } from "../../domain/run.ts";

export type Colour = BadgeProps["color"];

export const STATUS_COLOURS: Readonly<Record<Status, Colour>> = {
  queued: "gray",
  running: "blue",
  waiting: "blue",
  interrupted: "amber",
  needs_input: "amber",
  needs_approval: "amber",
  blocked: "red",
  failed: "red",
  cancelled: "gray",
  succeeded: "green",
};

export function Tag({ colour = "gray", children }: { colour?: Colour; children: string }): ReactNode {
  return <Badge color={colour}>{children.replaceAll("_", " ")}</Badge>;
}

export function Section({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <Flex asChild direction="column" gap="2">
      <section aria-label={title}>
        <Flex align="center" gap="2" wrap="wrap">
          <Heading as="h3" size="3">
            {title}
          </Heading>
          {aside}
        </Flex>
        {children}
      </section>
    </Flex>
  );
}

export function Notice({ colour = "red", children }: { colour?: Colour; children: ReactNode }): ReactNode {
  return (
    <Callout.Root color={colour} size="1" role={colour === "red" ? "alert" : "status"} highContrast>
      <Callout.Text className="verbatim">{children}</Callout.Text>
    </Callout.Root>
  );
}

export function Quiet({ children }: { children: ReactNode }): ReactNode {
  return (
    <Text as="p" size="2" color="gray">
      {children}
    </Text>
  );
}

export function Rows({
  rows,
}: {
  rows: readonly { tag: string; colour?: Colour; text: ReactNode; detail?: ReactNode }[];
}): ReactNode {
  return (
    <ul className="rows">
      {rows.map(({ tag, colour, text, detail }, index) => (
        <li key={index}>
          <Tag colour={colour}>{tag}</Tag>
          <Text as="div" size="2">
            {text}
            {detail && (
              <Text as="div" color="gray" className="verbatim">
                {detail}
              </Text>
            )}
          </Text>
        </li>
      ))}
    </ul>
  );
}
