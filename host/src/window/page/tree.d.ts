// Generated from messages/src/ui.rs by: UPDATE_DOCS=1 cargo test -p xivmcp-messages
export type Request = { view?: string | null; returnTo?: string | null; event?: string | null; value?: string | null; closed?: boolean };
export type Reply = { view: string; window: WindowContent | null; question: Prompt | null; notifications: ConsentPrompt[]; infoBar: InfoBar | null; overlay: Overlay | null; open: boolean; rewind: boolean; clipboard: string | null; toast: Label | null };
export type WindowContent = { status: Label[]; stop: Button; tabs: Tab[]; reminder: Button | null; body: Node[] };
export type Label = { text: string; tone: Tone };
export type Tone = "plain" | "muted" | "info" | "good" | "caution" | "warning" | "danger";
export type Button = { label: string; style: Style; event: string | null };
export type Style = "normal" | "primary" | "danger" | "stop" | "quiet";
export type Tab = { key: string; label: string; badges: Label[]; selected: boolean; event: string };
export type Node = { key: string } & (
  | { part: "heading"; text: string }
  | { part: "text" } & Label
  | { part: "badge" } & Label
  | { part: "code"; text: string }
  | { part: "description"; short: string | null; blocks: Block[] }
  | { part: "row"; children: Node[] }
  | { part: "columns"; children: Node[] }
  | { part: "card" } & Group
  | { part: "section" } & Group
  | { part: "timeline"; children: Node[] }
  | { part: "notice"; tone: Tone; title: string; children: Node[] }
  | { part: "empty"; title: string; text: string; children: Node[] }
  | { part: "progress"; done: number; total: number; text: string; tone: Tone }
  | { part: "table"; columns: string[]; rows: TableRow[] }
  | { part: "chart" } & Chart
  | { part: "button" } & Button
  | { part: "choice"; label: string; options: ChoiceOption[] }
  | { part: "menu"; label: string; options: ChoiceOption[] }
  | { part: "switch"; label: string; on: boolean; event: string }
  | { part: "input" } & Input
);
export type Block = (
  | { kind: "paragraph"; text: string }
  | { kind: "bullet"; text: string }
  | { kind: "precondition"; text: string }
);
export type Fold = { open: boolean; event: string };
export type Group = { title: string; subtitle: string | null; tone: Tone; badges: Label[]; controls: Node[]; fold: Fold | null; children: Node[] };
export type TableRow = { key: string; tone: Tone; cells: Node[][] };
export type ChartPoint = { x: number; y: number };
export type ChartGap = { from: number; to: number };
export type ChartTick = { at: number; text: string };
export type Chart = { text: string; lines: ChartPoint[][]; gaps: ChartGap[]; xTicks: ChartTick[]; yTicks: ChartTick[] };
export type ChoiceOption = { label: string; tone: Tone; selected?: boolean; event: string | null };
export type Input = { label: string; value: string; hint: string; multiline?: boolean; event: string; submit: string | null };
export type Prompt = { key: string; title: string; tone: Tone; countdown: Countdown | null; children: Node[]; buttons: Button[] };
export type Countdown = { text: string; leftMs: number; totalMs: number };
export type ConsentPrompt = { key: string; title: string; text: string; badges: Label[]; buttons: Button[]; click: string; dismiss: string };
export type InfoBar = { text: string; tooltip: string; click: string };
export type Overlay = { buttons: Button[]; lines: Label[] };
