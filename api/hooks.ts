// The lifecycle hooks that Capstan puts on a pool's group. A spec cannot use their names.
export const drainHookName = 'capstan-drain';
export const readyHookName = 'capstan-node-ready';
