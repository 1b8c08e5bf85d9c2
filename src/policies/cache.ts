/** A shard of no more nodes stays in the cache, in whatever order they are picked. */
export const CACHED_NODES = 200_000;
