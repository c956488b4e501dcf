/** For state that outlives one model's closure: gives each owner, a region or the world, its own at first use. */
export function sharedState<State>(initial: () => State): (owner: object) => State {
  const states = new WeakMap<object, State>();
  return (owner) => {
    const state = states.get(owner) ?? initial();
    states.set(owner, state);
    return state;
  };
}
