// What the scripts are given. docs/report.md defines the report; ../html.cpp and ../preview.cpp write the rest.

interface PageData {
  title: string;
  z_up: boolean;
  frames_per_point: number;
  report: JobReport;
  preview: Preview | null;
}

interface Preview {
  /** The number of layers: the source, the result, and perhaps the baseline. */
  takes: number;
  vertices: number;
  triangles: number;
  whole_mesh: boolean;
  position_step_mm: number;
  gap_step_mm: number;
  /** Zero if the result's own normals are not known. */
  normal_step: number;
  origins_um: number[][];
  /** Tables of numbers, in the order in which `Motion` reads them. */
  packed: string[];
}

interface Gaps {
  worst_mm: number;
  typical_mm: number;
  rms_mm: number;
}

interface FrameGaps {
  frame_worst_mm: number[];
  frame_typical_mm: number[];
}

interface Clip extends FrameGaps {
  name: string;
  first_frame: number;
  frame_step?: number;
  frames: number;
  fps: number;
  looped?: boolean;
  baseline?: FrameGaps;
}

interface Garment {
  springs: boolean;
  expected_rms_mm: number | null;
  inside_pct: number;
  simulate_next: string[];
  simulated: { name: string; driven_rms_mm: number; left_out_rms_mm: number | null }[];
  others: { name: string; novelty: number; inside_pct: number; stretch: number; loops: boolean }[];
  colliders_given: boolean;
  colliders: { bone: string }[];
}

interface BakeBytes {
  mesh: number;
  detail_keys: number;
  animation: number;
}

interface KeyBytes {
  file: number;
  shapes: number;
  animation: number;
  memory: number;
}

interface JobReport extends Gaps {
  tool: string;
  worst_frame: number;
  worst_clip: string;
  worst_vertex: number;
  facet_deg: number | null;
  shading_deg: number | null;
  rest_stretch: number | null;
  vertices: number;
  frames: number;
  bones: number;
  influences: number;
  notes: string[];
  clips: Clip[];
  baseline?: Gaps & { method: string };
  engine?: string;
  device?: string;
  threads?: number;
  solve_seconds?: number;
  gpu?: { name: string };
  target?: string;
  smoothing?: number | null;

  rest_pose?: string;
  rig_bones?: string[];
  max_gap?: { limit_mm: number; met: boolean; curve: { bones: number; worst_mm: number; measured: boolean }[] };
  targets?: (Gaps & { name: string; vertices: number; bones?: number; influences?: number })[];
  detail_keys?: number;
  detail_keys_would_help?: boolean;
  bytes?: BakeBytes | KeyBytes;
  loop?: { cost_mm: number; unlooped: Gaps };
  key_reduction?: { tolerance_mm: number; keys: number; keys_before: number };
  pinned?: { vertices: number; worst_mm: number };
  shapes?: string[];
  mixes?: Gaps & { count: number; worst_mix: { shape: string; amount: number }[] };
  start?: { keep: string | null; locked_bones: string[]; locked_vertices: number };
  garment?: Garment;

  vertices_over_limit?: number;
  vertices_improved?: number;
  removed_bones?: string[];
  helper_bones?: string[];
  driven?: Gaps;

  keys?: number;
  active_keys?: { mean: number; most: number };
  key_curve?: { keys: number; typical_mm: number; rms_mm: number; measured: boolean }[];
  frames_worse?: number;
  moved?: (Gaps & { vertices: number; baseline: Gaps }) | null;
  joints?: { name: string; node: number; gap_mm: number; keys: number }[];
}

type Content = Node | string | null | undefined | false;
type Triple = number[];
