// The tree as JSON. messages/src/ui.rs defines it and says how each part is drawn.

export type Tone = "plain" | "muted" | "info" | "good" | "caution" | "warning" | "danger";
export type Label = { text: string; tone: Tone };
export type Button = { label: string; style: string; event: string | null };
export type Pick = { label: string; tone: Tone; selected?: boolean; event: string | null };
export type Block = { kind: "paragraph" | "bullet" | "precondition"; text: string };
export type Input = { label: string; value: string; hint: string; multiline?: boolean; event: string };
export type Table = { columns: string[]; rows: { key: string; tone: Tone; cells: Node[][] }[] };

export type Group = {
  title: string;
  subtitle: string | null;
  tone: Tone;
  badges: Label[];
  controls: Node[];
  fold: { open: boolean; event: string } | null;
  children: Node[];
};

export type Node = { key: string } & (
  | { part: "heading" | "code"; text: string }
  | ({ part: "text" | "badge" } & Label)
  | { part: "description"; short: string | null; blocks: Block[] }
  | { part: "row" | "columns" | "timeline"; children: Node[] }
  | ({ part: "card" | "section" } & Group)
  | { part: "notice"; tone: Tone; title: string; children: Node[] }
  | { part: "empty"; title: string; text: string; children: Node[] }
  | { part: "progress"; done: number; total: number; text: string; tone: Tone }
  | ({ part: "table" } & Table)
  | ({ part: "button" } & Button)
  | { part: "choice" | "menu"; label: string; options: Pick[] }
  | { part: "switch"; label: string; on: boolean; event: string }
  | ({ part: "input" } & Input)
);

export type Tab = { key: string; label: string; badge: Label | null; selected: boolean; event: string };
export type Window = { status: Label[]; stop: Button; tabs: Tab[]; body: Node[] };
export type Countdown = { text: string; leftMs: number; totalMs: number };

export type Prompt = {
  key: string;
  title: string;
  tone: Tone;
  countdown: Countdown | null;
  children: Node[];
  buttons: Button[];
};

export type Notification = {
  key: string;
  title: string;
  text: string;
  badges: Label[];
  buttons: Button[];
  click: string;
  dismiss: string;
};

export type Request = { view?: string; event?: string; value?: string };

export type Reply = {
  view: string;
  window: Window;
  question: Prompt | null;
  notifications: Notification[];
  rewind: boolean;
  clipboard: string | null;
  toast: Label | null;
};
