//! Boxes that inherit, override and delegate. Each method gives a trail of the methods that ran.

use std::collections::BTreeMap;

use super::{Declared, World};

/// A box derives from and delegates to earlier names only, so there are no cycles.
const NAMES: [&str; 5] = ["Root", "Part", "Item", "Node", "Leaf"];
/// A method calls only later ones on `me`, so every call ends.
const METHODS: [&str; 4] = ["toString", "alpha", "beta", "gamma"];

/// A name and the unit that declares it.
type BoxId = (&'static str, usize);

#[derive(Default)]
struct BoxModel {
    parent: Option<BoxId>,
    methods: BTreeMap<&'static str, Method>,
}

#[derive(Clone, Copy)]
enum Method {
    Plain,
    CallsMe(&'static str),
    CallsParent(BoxId),
    Delegated(BoxId, &'static str),
}

#[derive(Default)]
struct Boxes(Declared<BoxModel>);

pub(super) fn add(world: &mut World) {
    let mut boxes = Boxes::default();
    for (rank, name) in NAMES.into_iter().enumerate() {
        for unit in world.some_units() {
            let model = boxes.declare(world, (name, unit), &NAMES[..rank]);
            boxes.0.entry(name).or_default().insert(unit, model);
        }
    }
    for method in METHODS {
        let unit = world.below(world.units.len());
        world.units[unit].text +=
            &format!("function call_{method}(value) {{ return value.{method}() catch {{ \"missing\" }} }}\n");
    }
    for unit in 0..world.units.len() {
        NAMES.into_iter().for_each(|name| boxes.probe(world, unit, name));
    }
}

impl Boxes {
    fn resolve(&self, world: &World, unit: usize, name: &'static str) -> BoxId {
        (name, world.resolve(unit, &self.0[name]))
    }

    fn pick(&self, world: &mut World, unit: usize, names: &[&'static str]) -> Option<BoxId> {
        if names.is_empty() || world.one_in(4) {
            return None;
        }
        let name = world.pick(names);
        Some(self.resolve(world, unit, name))
    }

    fn declare(&self, world: &mut World, (name, unit): BoxId, earlier: &[&'static str]) -> BoxModel {
        let (parent, part) = (self.pick(world, unit, earlier), self.pick(world, unit, earlier));
        let from = parent.map(|(parent, _)| format!(" from {parent}")).unwrap_or_default();
        let mut text = format!("box {name}{from} {{\n  tag{name} = \"{name}{unit}\"\n");
        if let Some((part, _)) = part {
            text += &format!("  part{name}: {part} = new {part}()\n");
        }
        let mut methods = BTreeMap::new();
        for (index, method) in METHODS.into_iter().enumerate().rev() {
            let inherits = |method| parent.is_some_and(|parent| self.find(parent, method).is_some());
            let (later, exposed) = (world.pick(&METHODS[index..]), world.pick(&METHODS));
            let (kind, rest) = match (world.below(6), parent, part) {
                (0 | 1, ..) => continue,
                (2, _, Some(part)) if self.find(part, exposed).is_some() => {
                    let rename = if exposed == method { String::new() } else { format!(" as {method}") };
                    text += &format!("  delegate part{name} exposes {{ {exposed}{rename} }}\n");
                    methods.insert(method, Method::Delegated(part, exposed));
                    continue;
                }
                (3, Some(parent), _) if inherits(method) => {
                    (Method::CallsParent(parent), format!(" + from {}.{method}()", parent.0))
                }
                (4, ..) if later != method && (inherits(later) || methods.contains_key(later)) => {
                    (Method::CallsMe(later), format!(" + me.{later}()"))
                }
                _ => (Method::Plain, String::new()),
            };
            let prefix = if inherits(method) { "override " } else { "" };
            text += &format!("  {prefix}{method}() {{ return me.tag{name} + \".{method};\"{rest} }}\n");
            methods.insert(method, kind);
        }
        world.units[unit].text += &(text + "}\n");
        BoxModel { parent, methods }
    }

    fn probe(&self, world: &mut World, unit: usize, name: &'static str) {
        let id = self.resolve(world, unit, name);
        for method in METHODS {
            let Some(trail) = self.trail(id, id, method) else {
                if method != "toString" {
                    world.probe(unit, format!("call_{method}(new {name}())"), "missing");
                }
                continue;
            };
            let call = match world.below(4) {
                0 => format!("new {name}().{method}()"),
                1 => format!("same(new {name}())?.{method}()"),
                2 if method == "toString" => format!("new {name}()"),
                _ => format!("call_{method}(new {name}())"),
            };
            world.probe(unit, call, trail);
        }
        let tested = world.pick(&NAMES);
        let ancestor = self.resolve(world, unit, tested);
        world.probe(unit, format!("new {name}().is(\"{tested}\")"), self.ancestry(id).any(|id| id == ancestor));
    }

    /// The box and then its ancestors.
    fn ancestry(&self, id: BoxId) -> impl Iterator<Item = BoxId> {
        std::iter::successors(Some(id), |(name, unit)| self.0[name][unit].parent)
    }

    fn find(&self, id: BoxId, method: &str) -> Option<(BoxId, Method)> {
        self.ancestry(id).find_map(|(name, unit)| Some(((name, unit), *self.0[name][&unit].methods.get(method)?)))
    }

    /// What a call on a `receiver` gives, if the search for the method begins at `start`.
    fn trail(&self, receiver: BoxId, start: BoxId, method: &str) -> Option<String> {
        let ((name, unit), found) = self.find(start, method)?;
        let rest = match found {
            Method::Plain => String::new(),
            Method::CallsMe(other) => self.trail(receiver, receiver, other)?,
            Method::CallsParent(parent) => self.trail(receiver, parent, method)?,
            Method::Delegated(part, exposed) => return self.trail(part, part, exposed),
        };
        Some(format!("{name}{unit}.{method};{rest}"))
    }
}
