import { DISABLED } from "./machine.js";
import { END, granted, holds, requested, SEND_PERMIT, SEND_REQUEST, used, want } from "./permits.js";

// What a node sends over an edge. All but a request carry its state.
export const NEWS = 1;
export const PERMIT = 2;
export const REQUEST = 3;

export interface Standing {
  /** How many edges have yet to be set up, and how many lack their permit. */
  unmet: number;
  lacking: number;
  /** Whether it has asked for its permits. */
  hungry: boolean;
}

/**
 * A rule node as a message actor, with a permit on every edge. It moves only on its neighbours' current states, so any
 * run is one that a central daemon could have chosen. A subclass stands for the node whose handler runs, and says where
 * its data lie and how its mail looks.
 */
export abstract class PermitNode {
  protected abstract readonly standing: Standing;
  protected abstract readonly degree: number;

  protected abstract endAt(port: number): number;
  protected abstract setEnd(port: number, end: number): void;
  protected abstract send(port: number, kind: number): void;
  /** Applies the rules to its neighbours as last heard, and keeps the move for `commit`. */
  protected abstract evaluate(): number;
  /** Carries out that move, and returns whether it changed the state. */
  protected abstract commit(): boolean;
  /** Has `proceed` called again, after others have had a turn. */
  protected abstract rest(): void;

  /** Is asked before each move. After a refusal the node does nothing more. */
  protected mayMove(_rule: number): boolean {
    return true;
  }

  /** The neighbour's state, if the message had it, must be stored first. */
  hear(port: number, kind: number): void {
    if (kind === REQUEST) this.apply(port, requested(this.endAt(port), this.standing.hungry));
    else {
      if (kind === PERMIT) this.apply(port, granted(this.endAt(port)));
      this.proceed();
    }
  }

  /** Asks for permits if the node looks enabled, and evaluates it for real once it holds them all. */
  proceed(): void {
    const { standing, degree } = this;
    const lacks = standing.lacking > 0;
    if (standing.unmet > 0 || (standing.hungry && lacks)) return;
    const rule = this.evaluate();
    if (rule === DISABLED && !standing.hungry) return;
    standing.hungry = lacks;
    const moves = !lacks && rule !== DISABLED;
    if (moves && !this.mayMove(rule)) return;
    const changed = moves && this.commit();
    for (let port = 0; port < degree; port++) {
      this.apply(port, lacks ? want(this.endAt(port)) : used(this.endAt(port)));
      if (changed && holds(this.endAt(port))) this.send(port, NEWS);
    }
    if (moves && this.evaluate() !== DISABLED) this.rest();
  }

  /** Stores the result of a permit transition, and sends what it asks for. */
  protected apply(port: number, result: number): void {
    this.standing.lacking += +holds(this.endAt(port)) - +holds(result);
    this.setEnd(port, result & END);
    if (result & SEND_PERMIT) this.send(port, PERMIT);
    if (result & SEND_REQUEST) this.send(port, REQUEST);
  }
}
