import type { AgentSettings } from "../../domain/agents.ts";
import { Provider } from "../../domain/settings.ts";

export interface Preset extends AgentSettings {
  readonly command: string;
  /** This command installs the agent. */
  readonly install: string;
  /** Maps each supported provider to the variables that the agent needs for it. */
  readonly providers: Partial<Record<Provider, Readonly<Record<string, string>>>>;
  /** The agent reads and writes files itself, not through Belay. */
  readonly ownFiles?: boolean;
  /** The agent takes a subscription token in this variable. Set it only if its maker documents that for gateways. */
  readonly subscription?: { readonly provider: Provider; readonly variable: string };
}

/** opencode knows the context windows of hosted models, but must be told those of local ones. */
function opencodeConfig(provider: Provider): string {
  const isOwn = provider === "local" || provider === "ollama";
  const id = isOwn ? "belay" : provider;
  const baseURL = `$BELAY_GATEWAY_URL/${provider === "google" ? "v1beta" : "v1"}`;
  const model = isOwn ? { limit: { context: "#BELAY_CONTEXT_TOKENS", output: "#BELAY_OUTPUT_TOKENS" } } : {};
  const config = {
    model: `${id}/$BELAY_MODEL`,
    small_model: `${id}/$BELAY_MODEL`,
    provider: {
      [id]: {
        ...(isOwn && { npm: "@ai-sdk/openai-compatible" }),
        options: { baseURL, apiKey: "$BELAY_GATEWAY_KEY" },
        models: { $BELAY_MODEL: model },
      },
    },
    // By default opencode edits and runs without asking. Belay itself guards other folders and detects loops.
    permission: {
      edit: "ask",
      bash: "ask",
      webfetch: "deny",
      websearch: "deny",
      external_directory: "allow",
      doom_loop: "allow",
    },
    agent: { title: { disable: true } },
    snapshot: false,
    share: "disabled",
  };
  return JSON.stringify(config).replace(/"#(\w+)"/g, "$$$1");
}

const OPENCODE_OFF = [
  "MODELS_FETCH",
  "AUTOUPDATE",
  "DEFAULT_PLUGINS",
  "LSP_DOWNLOAD",
  "CLAUDE_CODE",
  "EXTERNAL_SKILLS",
];

/** Each preset turns off network features and the agent's own sandbox, which cannot start inside Belay's. */
export const PRESETS: ReadonlyMap<string, Preset> = new Map(
  Object.entries<Preset>({
    opencode: {
      install: "npm install -g opencode-ai",
      protocol: "acp",
      command: "opencode acp",
      env: {
        OPENCODE_PURE: "1",
        npm_config_offline: "true",
        ...Object.fromEntries(OPENCODE_OFF.map((feature) => [`OPENCODE_DISABLE_${feature}`, "1"])),
      },
      providers: Object.fromEntries(
        Provider.options.map((provider) => [provider, { OPENCODE_CONFIG_CONTENT: opencodeConfig(provider) }]),
      ),
    },
    claude: {
      install: "npm install -g @anthropic-ai/claude-code",
      command: 'claude --print --dangerously-skip-permissions --model "$BELAY_MODEL"',
      env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
      providers: { anthropic: {} },
      subscription: { provider: "anthropic", variable: "CLAUDE_CODE_OAUTH_TOKEN" },
    },
    codex: {
      install: "npm install -g @openai/codex",
      command: [
        'codex exec --dangerously-bypass-approvals-and-sandbox --skip-git-repo-check --model "$BELAY_MODEL"',
        "-c model_provider=belay -c model_providers.belay.name=Belay -c model_providers.belay.env_key=BELAY_GATEWAY_KEY",
        '-c model_providers.belay.base_url="$BELAY_GATEWAY_URL/v1" -',
      ].join(" "),
      providers: { openai: {}, local: {}, ollama: {} },
    },
    gemini: {
      install: "npm install -g @google/gemini-cli",
      protocol: "acp",
      command: 'gemini --acp --model "$BELAY_MODEL"',
      env: { GEMINI_CLI_TRUST_WORKSPACE: "true" },
      // Gemini treats the client's "not found" as a failure, so it could never create a file through Belay.
      ownFiles: true,
      providers: { google: {} },
    },
    qwen: {
      install: "npm install -g @qwen-code/qwen-code",
      protocol: "acp",
      command: 'qwen --acp --approval-mode default --auth-type openai --model "$BELAY_MODEL"',
      providers: { openai: {}, local: {}, ollama: {} },
    },
  }),
);
