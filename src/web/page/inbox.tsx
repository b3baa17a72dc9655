import { Flex, Heading, Text } from "@radix-ui/themes";
import { type ReactNode, useEffect, useRef } from "react";
import { GROUP_TITLES } from "../../report/labels.ts";
import { compactNumber, dollars, localTime } from "../../text/format-values.ts";
import type { Card, Inbox } from "../views.ts";
import { Notice, STATUS_COLOURS, Tag } from "./components.tsx";

export function NightSummary({ inbox: { night, isWorking, cards } }: { inbox: Inbox }): ReactNode {
  const waiting = cards.filter(({ group }) => group === "needs_you").length;
  const spent = night && [
    `${night.spent.model_calls} model calls`,
    `${compactNumber(night.spent.tokens)} tokens`,
    ...(night.spent.cost_usd > 0 ? [dollars(night.spent.cost_usd)] : []),
  ];
  return (
    <Flex direction="column" gap="1" px="4" pt="1" pb="2">
      {cards.length > 0 && waiting === 0 && (
        <Text size="2" color="green">
          Nothing needs you.
        </Text>
      )}
      {night && (
        <Text size="1" color="gray">
          {isWorking ? "At work since" : "The night of"} {localTime(night.began_at)}
          <br />
          {spent?.join(", ")}
        </Text>
      )}
      {night?.reason && <Notice colour="amber">{`The night stopped early. ${night.reason.message}`}</Notice>}
    </Flex>
  );
}

export function Cards({ cards, chosen }: { cards: readonly Card[]; chosen?: string }): ReactNode {
  return Object.entries(GROUP_TITLES).map(([group, title]) => {
    const members = cards.filter((card) => card.group === group);
    return (
      members.length > 0 && (
        <section key={group} aria-label={title}>
          <Heading as="h2" size="1" color="gray" mx="4" mt="3" mb="1">
            {title} · {members.length}
          </Heading>
          {members.map((card) => (
            <CardLink key={card.run} card={card} isChosen={card.run === chosen} />
          ))}
        </section>
      )
    );
  });
}

function CardLink({
  card: { run, title, status, note, group },
  isChosen,
}: {
  card: Card;
  isChosen: boolean;
}): ReactNode {
  const link = useRef<HTMLAnchorElement>(null);
  useEffect(() => {
    if (isChosen) link.current?.scrollIntoView({ block: "nearest" });
  }, [isChosen]);
  return (
    <a ref={link} className="card" href={`#${run}`} aria-current={isChosen ? "page" : undefined}>
      <Text as="div" size="2" className="card-title" title={title}>
        {title}
      </Text>
      <Tag colour={group === "needs_you" ? "amber" : STATUS_COLOURS[status]}>{note ?? status}</Tag>
    </a>
  );
}
