export {
  type Actor,
  type ActorContext,
  type ActorPlace,
  type ActorTypes,
  type DefinedActor,
  defineActor,
} from "../../model/actor.js";
export { embed, type Part, type Wiring } from "../../model/actor-part.js";
