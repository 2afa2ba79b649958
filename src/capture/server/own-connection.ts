// The preload imports this file, so it imports nothing.

/** Set in the options of offtape's own connections, so that a door in the same process lets them through. */
export const OWN_CONNECTION: unique symbol = Symbol.for("offtape.own-connection");
