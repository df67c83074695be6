// The selected entity, with a card for each of its components.
import type { ComponentType, Edit, Entity, Field, Fields, Pair } from "@orrery/client";

import type { Change, Context } from "../context.js";
import { button, dim, find, link, make, patch, row, setText, swatch } from "../dom.js";
import type { Monitor } from "../monitor.js";
import { WORLD_ENTITY } from "../query.js";
import { sendableFields } from "../values.js";
import { type Card, card, Cards } from "./cards.js";
import { confirmed } from "./dialogs.js";
import { makeAdder, makeRemover, makeSavedRow } from "./fields.js";
import { Why } from "./why.js";

const MAX_PAIRS = 50;
const MAX_SEARCHED_HOLDERS = 20_000;

type Updates = (() => void)[];

function pairsOf(entity: Entity, relation: string): readonly Pair[] {
  return ((entity.get(relation) ?? []) as readonly Pair[]).slice(0, MAX_PAIRS);
}

class EntityView {
  editable = false;

  constructor(
    private readonly context: Context,
    private readonly why: Why,
    public entity: Entity,
  ) {}

  cards(): Card[] {
    const { entity, editable } = this;
    const { types } = this.context.kinds;
    const held = types.filter(({ name }) => entity.has(name));
    const components = held.map((type): Card => {
      const targets = type.relation ? pairsOf(entity, type.name).map(([target]) => target) : [];
      const inputs = [type, editable, targets.join()];
      return { key: `component ${type.name}`, inputs, build: (all) => this.#component(type, all) };
    });
    return [
      { key: "title", inputs: [editable, entity.present], build: (all) => this.#title(all) },
      ...components,
      { key: "holders", inputs: [], build: (all) => this.#holders(all) },
      ...(editable ? [{ key: "adder", inputs: [], build: this.#adder.bind(this) }] : []),
    ];
  }

  #apply(change: Change): void {
    this.context.apply(change).catch(this.context.complain);
  }

  #title(updates: Updates): HTMLElement {
    const { id, present } = this.entity;
    const title = make("h3", { className: "grow" });
    updates.push(() => setText(title, this.context.kinds.titleOf(this.entity) || "Entity"));
    const [verb, opposite] = present ? ["Disable", "enable"] : ["Enable", "disable"];
    const toggle = button(verb, () =>
      this.#apply({ label: `${verb} #${id}`, op: [verb.toLowerCase(), id], undo: [opposite, id] }),
    );
    const destroy = button("Destroy", () => {
      const question = `Destroy #${id}? That cannot be undone.`;
      confirmed(question, "Destroy", () => this.#apply({ label: "", op: ["destroy", id] }));
    });
    const tools = this.editable && id !== WORLD_ENTITY ? [toggle, destroy] : [];
    return row(title, dim(present ? `#${id}` : `#${id}, disabled`), ...tools);
  }

  #link(target: number | string): HTMLElement {
    const { client, kinds } = this.context;
    const entity = typeof target === "number" ? client.replica.get(target) : undefined;
    if (!entity) {
      return dim(typeof target === "number" ? `#${target} (not in sight)` : target);
    }
    return link(`${kinds.titleOf(entity)} #${entity.id}`, () => this.context.select(entity.id));
  }

  #remover(label: string, op: Edit, undo: () => Edit): HTMLElement | false {
    return this.editable && makeRemover(label, () => this.#apply({ label, op, undo: undo() }));
  }

  #component(type: ComponentType, updates: Updates): HTMLElement {
    const { id } = this.entity;
    const { name, fields, options } = type;
    const audience =
      options.replicate === "none" ? "admins only" : options.replicate && "owner only";
    const read = (): Fields | undefined => this.entity.get(name) as Fields | undefined;
    const write = (set: Fields): Edit => ["set", id, name, set];
    const restore = (): Edit => write(sendableFields(fields, read()));
    const head = row(
      make("h3", {}, name),
      swatch(this.context.kinds.colorOf(name)),
      make("small", { className: "dim grow" }, typeof audience === "string" && audience),
      !type.relation && this.#remover(`Remove ${name}`, ["remove", id, name], restore),
    );
    const rows = type.relation
      ? pairsOf(this.entity, name).flatMap(([target]) => this.#pair(type, target, updates))
      : fields.map((field) => this.#field(name, field, { read, write }, updates));
    return card(head, ...rows);
  }

  #pair({ name, fields }: ComponentType, target: number | string, updates: Updates): HTMLElement[] {
    const { id } = this.entity;
    const place = make("span", { className: "grow" });
    updates.push(() => patch(place, [this.#link(target)]));
    const read = (): Fields | undefined =>
      pairsOf(this.entity, name).find(([each]) => each === target)?.[1];
    // A pair is set whole, so the fields that one Enter applies must not undo each other.
    let together: Fields = {};
    const write = (set: Fields): Edit => {
      together = { ...together, ...set };
      queueMicrotask(() => (together = {}));
      return ["relate", id, name, target, { ...sendableFields(fields, read()), ...together }];
    };
    const unrelate: Edit = ["unrelate", id, name, target];
    return [
      row(
        dim("→"),
        place,
        this.#remover(`Remove ${name} ${target}`, unrelate, () => write({})),
      ),
      ...fields.map((field) => this.#field(name, field, { read, write }, updates)),
    ];
  }

  #field(
    owner: string,
    field: Field,
    { read, write }: { read: () => Fields | undefined; write: (set: Fields) => Edit },
    updates: Updates,
  ): HTMLElement {
    const save = (fields: Fields): Promise<void> => {
      const undo = read() && write(sendableFields([field], read()));
      return this.context.apply({ label: `Set ${owner}.${field.name}`, op: write(fields), undo });
    };
    const linkTo = (id: number): HTMLElement => this.#link(id);
    const editor = makeSavedRow(field, owner, this.editable ? save : undefined, linkTo);
    updates.push(() => editor.show((read() as Fields)[field.name]));
    if (this.context.isAdmin && !this.editable) {
      const isPair = this.context.kinds.types.some(
        ({ name, relation }) => name === owner && relation,
      );
      const question = { entity: this.entity.id, component: owner };
      editor.element.append(
        this.why.makeButton(isPair ? question : { ...question, field: field.name }),
      );
    }
    return editor.element;
  }

  #holders(updates: Updates): HTMLElement {
    const element = make("div");
    updates.push(() => {
      const relations = this.context.kinds.types.filter((type) => type.relation);
      patch(
        element,
        relations.flatMap(({ name }) => this.#holdersOf(name)),
      );
    });
    return element;
  }

  /** The entities whose relation points here. */
  #holdersOf(relation: string): HTMLElement[] {
    const holders = this.context.client.replica
      .with(relation)
      .slice(0, MAX_SEARCHED_HOLDERS)
      .filter((holder) => (holder.get(relation) as Pair[]).some(([id]) => id === this.entity.id));
    const rows = holders.slice(0, MAX_PAIRS).map(({ id }) => row(dim("←"), this.#link(id)));
    const more = holders.length > MAX_PAIRS && dim(`and ${holders.length - MAX_PAIRS} more`);
    return rows.length > 0 ? [card(make("h3", {}, relation, dim(" this")), ...rows, more)] : [];
  }

  #adder(updates: Updates): HTMLElement {
    const { id } = this.entity;
    const missing = (): string[] =>
      this.context.kinds.types
        .filter(({ name, relation }) => !relation && !this.entity.has(name))
        .map(({ name }) => name);
    const add = (name: string): void =>
      this.#apply({ label: `Add ${name}`, op: ["set", id, name], undo: ["remove", id, name] });
    return makeAdder(missing, add, updates);
  }
}

function placeholder(selected: number | undefined): Card {
  const note =
    selected === undefined
      ? "Click an entity on the map or in the list."
      : `#${selected} is destroyed or out of sight.`;
  return {
    key: "note",
    inputs: [],
    build: () => make("div", {}, make("h2", {}, "Entity"), dim(note)),
  };
}

export function showEntity(context: Context, monitor: Monitor): void {
  const panel = find("#entity");
  const cards = new Cards(panel);
  const why = new Why(context);
  let view: EntityView | undefined;
  let shown: number | undefined;

  context.onRefresh(() => {
    const { selected, disabled } = context;
    const isNew = selected !== shown;
    if (isNew) {
      [shown, view] = [selected, undefined];
      cards.clear();
    }
    const entity =
      context.selectedEntity ?? (disabled.whole?.id === selected ? disabled.whole : undefined);
    if (entity) {
      view ??= new EntityView(context, why, entity);
      Object.assign(view, { entity, editable: monitor.isLive });
    }
    cards.show(entity && view ? view.cards() : [placeholder(selected)]);
    if (isNew && entity) {
      panel.firstElementChild?.scrollIntoView({ block: "nearest" });
    }
  });
}
