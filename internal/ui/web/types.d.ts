// What the API sends, after runtime/flow, runtime/admin and runtime/provenance. Durations are in nanoseconds.

interface Point { x: number; y: number }

interface Plan { name: string; nodes?: PlanNode[]; connections?: PlanConnection[]; groups?: PlanGroup[]; services?: Named[] }
interface Named { id: string; name: string; type?: string }
interface PlanNode extends Named {
  kind: "processor" | "funnel" | "inputPort" | "outputPort";
  group?: string;
  position?: Point;
  disabled?: boolean;
  schedule?: { period?: number; cron?: string; concurrency?: number; primaryOnly?: boolean };
  terminated?: string[];
}
interface PlanGroup extends Named { parent?: string; position?: Point }
interface PlanConnection extends Named {
  from: string;
  to: string;
  relationships?: string[];
  maxCount?: number;
  maxBytes?: number;
  expiration?: number;
  loadBalance?: string;
}

interface Volume { flowFiles: number; bytes: number }
interface Problem { worker?: string; time: string; warning?: boolean; message: string }
interface ComponentStatus { phase: string; in: Volume; out: Volume; errors: number; busy: number; problems?: Problem[] }
interface ConnectionStatus {
  name: string; in: Volume; out: Volume; queued: Volume; oldest: number; fill: number; backPressure?: boolean; removed?: boolean;
}
interface Status {
  time: string;
  started: string;
  workers: string[];
  components: Record<string, ComponentStatus | undefined>;
  connections: Record<string, ConnectionStatus | undefined>;
  received: Volume;
  ended: Volume;
  disk: { free: number; total: number };
}

interface FlowFile {
  worker: string; id: string; size: number; attributes: Record<string, string>;
  queued: string; created: string; penalizedUntil?: string; attempts?: number;
}
interface ProvenanceEvent {
  worker: string; time: string; kind: string; id: string; parents?: string[]; moreParents?: number;
  component: string; name: string; relationship?: string; ended?: boolean;
  size: number; attributes: Record<string, string> | null; contentChanged?: boolean;
  changes?: { key: string; before: string | null; after: string | null }[];
}
interface Lineage { events: ProvenanceEvent[] | null; partial?: boolean }

// The page's own.

/** A rectangle, by its centre. */
interface Rect extends Point { width: number; height: number }
interface Box extends Rect { id: string; kind: PlanNode["kind"] | "group"; title: string; type: string; placed: boolean }
interface Edge { connection: PlanConnection; from: Box; to: Box; label: Rect; path: string }
interface Scene { boxes: Box[]; edges: Edge[] }

/** What is shown. It is kept in the address, so that the browser's history and reloading work. */
interface Place {
  flow?: string; group?: string; node?: string; connection?: string; file?: string; lineage?: string; search?: string;
}

/** A part of the page, and how to bring its figures up to date. */
interface View { element: Element; update?: () => void }
