import { blob, type Field, flag, listOf, natural, union } from "../transport/wire/fields.js";

/** What a link carries: a run of the threads' records, and how many bytes of the receiver's have been taken in. */
export interface Parcel {
  readonly type: "parcel";
  readonly taken: number;
  readonly records: Uint8Array;
}

/** Each process tells all the others, several times a lease. It is not acknowledged. */
export interface Status {
  readonly type: "status";
  /** The processes whose links are full. */
  readonly waitsFor: readonly number[];
  readonly closed: boolean;
}

export const layout: Field<Parcel | Status> = union<Parcel | Status>({
  parcel: { taken: natural, records: blob },
  status: { waitsFor: listOf(natural), closed: flag },
});
