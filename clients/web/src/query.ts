// The server's query language, run on the replica so that its matches stay live. Besides its terms
// there are `#id` and `"part of a name"`.
import type { Entity, Fields, Pair, Replica, Schema } from "@orrery/client";

export type Test = (entity: Entity) => boolean;

// A keyword that nothing follows is a component's name.
const MODIFIERS = /((?:[!?]\s*|(?:const|parent|singleton|each)\b\s*(?=[\w(!?]))*)/;
const SUBJECT = /(?:#?(\d+)|"([^"]*)"|(\w+)|\(\s*(\w+)\s*,\s*(\*|\w+)\s*\))/;
const TERM = new RegExp(`\\s*${MODIFIERS.source}${SUBJECT.source}\\s*(,|\\|(?!\\s*$)|$)`, "y");
export const WORLD_ENTITY = 1;

/** The component, and the others that count as it. */
function family(schema: Schema, name: string): string[] {
  if (!schema.components.has(name)) {
    const start = name.slice(0, 3).toLowerCase();
    const near = [...schema.components.keys()].find((known) =>
      known.toLowerCase().startsWith(start),
    );
    throw new Error(`unknown component "${name}"${near ? ` (did you mean "${near}"?)` : ""}`);
  }
  const names = new Set([name]);
  for (const type of schema.components.values()) {
    if (names.has(type.options.base as string)) {
      names.add(type.name);
    }
  }
  return [...names];
}

function pairTest(schema: Schema, relation: string, target: string): Test {
  family(schema, relation);
  if (!schema.components.get(relation)?.relation) {
    throw new Error(`${relation} is not a relation`);
  }
  return (entity) =>
    (entity.get(relation) as readonly Pair[] | undefined)?.some(
      ([found]) => target === "*" || String(found) === target,
    ) ?? false;
}

function termTest(schema: Schema, groups: (string | undefined)[]): Test {
  const [id, text, name, relation = "", target = ""] = groups;
  if (id !== undefined) {
    return (entity) => entity.id === Number(id);
  }
  if (text !== undefined) {
    return (entity) => nameOf(entity)?.toLowerCase().includes(text.toLowerCase()) ?? false;
  }
  if (name !== undefined) {
    const names = family(schema, name);
    return (entity) => names.some((each) => entity.has(each));
  }
  return pairTest(schema, relation, target);
}

/** `each` only changes how often a system visits an entity, and so nothing here. */
function modified(replica: Replica, test: Test, modifiers: readonly string[]): Test {
  const sourceOf = (entity: Entity): Entity | undefined => {
    if (modifiers.includes("parent")) {
      return replica.get((entity.get("ChildOf") as Pair[] | undefined)?.at(0)?.[0] as number);
    }
    return modifiers.includes("singleton") ? replica.get(WORLD_ENTITY) : entity;
  };
  const holds: Test = (entity) => {
    const source = sourceOf(entity);
    return source !== undefined && test(source);
  };
  return modifiers.includes("!") ? (entity) => !holds(entity) : holds;
}

/** Undefined for an empty query. Throws an error that says what is wrong. */
export function parseQuery(replica: Replica, text: string): Test | undefined {
  const choices: Test[][] = [];
  let choice: Test[] = [];
  for (let at = 0; text.slice(at).trim() !== ""; at = TERM.lastIndex) {
    TERM.lastIndex = at;
    const term = TERM.exec(text);
    if (!term) {
      throw new Error(`expected Name, !Name or (Relation, *) at "${text.slice(at).trim()}"`);
    }
    const modifiers: string[] = term[1].match(/[!?]|\w+/g) ?? [];
    const goesOn = term.at(-1) === "|";
    if ((goesOn || choice.length > 0) && modifiers.some((word) => word !== "const")) {
      throw new Error("beside |, a term can take no modifier but const");
    }
    choice.push(modified(replica, termTest(replica.schema, term.slice(2)), modifiers));
    if (!goesOn) {
      choices.push(...(modifiers.includes("?") ? [] : [choice]));
      choice = [];
    }
  }
  const matches: Test = (entity) => choices.every((tests) => tests.some((test) => test(entity)));
  return choices.length > 0 ? matches : undefined;
}

export function nameOf(entity: Entity): string | undefined {
  return (entity.get("Name") as Fields | undefined)?.name as string | undefined;
}

export function holdersOf(replica: Replica, component: string): readonly Entity[] {
  return replica.schema.components.has(component) ? replica.with(component) : [];
}
