import { type Edited, editPins, type PinEdit } from "../pins/edit.ts";

export default function editInWorker(task: { path: string; bytes: Uint8Array; groups: PinEdit[][] }): Edited {
  return editPins(task.path, task.bytes, task.groups);
}
