//! Enums that share their names and those of their variants, and matches that are given the values of all of them.

use std::collections::BTreeMap;

use super::{Declared, World};

const NAMES: [&str; 3] = ["State", "Reply", "Step"];
/// Few enough that different enums often have the same variants, or nearly.
const VARIANTS: [&[&str]; 4] = [&["Ok", "Err"], &["Ok", "Err", "Wait"], &["Some", "None"], &["Some", "Wait"]];

/// The number of each variant's payloads.
type Variants = BTreeMap<&'static str, usize>;

/// An enum as a name means it in some unit.
#[derive(Clone, Copy)]
struct Enum<'a> {
    name: &'static str,
    owner: Option<usize>,
    variants: &'a Variants,
}

pub(super) fn add(world: &mut World) {
    let mut declared = Declared::new();
    for name in NAMES {
        for unit in world.some_units() {
            declared.entry(name).or_default().insert(unit, declare(world, unit, name));
        }
    }
    let built_in = [("Result", [("Ok", 1), ("Err", 1)].into()), ("Option", [("Some", 1), ("None", 0)].into())];
    let in_view = |world: &World, unit| -> Vec<Enum> {
        let own = declared.iter().map(|(&name, namesakes)| {
            let owner = world.resolve(unit, namesakes);
            Enum { name, owner: Some(owner), variants: &namesakes[&owner] }
        });
        own.chain(built_in.iter().map(|(name, variants)| Enum { name, owner: None, variants })).collect()
    };
    for unit in 0..world.units.len() {
        for subject in in_view(world, unit) {
            let is_bare = !world.one_in(4);
            let function = write_match(world, unit, subject, is_bare);
            let caller = world.below(world.units.len());
            for given in in_view(world, caller) {
                let (variant, &count) = world.pick(&Vec::from_iter(given.variants));
                let is_same = (given.name, given.owner) == (subject.name, subject.owner);
                let fits = is_same || (is_bare && given.variants == subject.variants);
                let expected = if fits { format!("{variant}{}", ["7", "8"][..count].concat()) } else { "other".into() };
                let value = format!("{}::{variant}{}", given.name, parenthesised(&["7", "8"][..count]));
                world.probe(caller, format!("{function}({value})"), expected);
            }
            world.probe(caller, format!("{function}(7)"), "other");
        }
    }
}

fn declare(world: &mut World, unit: usize, name: &str) -> Variants {
    let names = world.pick(&VARIANTS);
    let mut count = |variant| if world.one_in(4) { world.below(3) } else { usize::from(variant != "None") };
    let variants: Variants = names.iter().map(|&variant| (variant, count(variant))).collect();
    let written = variants.iter().map(|(variant, &count)| format!("{variant}{}", parenthesised(&["i64"; 2][..count])));
    let written = world.shuffled(written.collect()).join(", ");
    world.units[unit].text += &format!("enum {name} {{ {written} }}\n");
    variants
}

/// Writes a function that gives the arm's name and payloads, or "other" if no arm takes the value. Gives its name.
fn write_match(world: &mut World, unit: usize, subject: Enum, is_bare: bool) -> String {
    let prefix = if is_bare { String::new() } else { format!("{}::", subject.name) };
    let arms = subject.variants.iter().map(|(variant, &count)| {
        let (bindings, shown) = (parenthesised(&["a", "b"][..count]), [" + a", " + b"][..count].concat());
        format!("{prefix}{variant}{bindings} => \"{variant}\"{shown}")
    });
    let arms = world.shuffled(arms.collect()).join(", ");
    let ending = world.pick(&[", _ => \"other\" }", " } catch { \"other\" }"]);
    let function = format!("match{}{unit}", subject.name);
    world.units[unit].text += &format!("function {function}(value) {{ return match value {{ {arms}{ending} }}\n");
    function
}

fn parenthesised(items: &[&str]) -> String {
    if items.is_empty() { String::new() } else { format!("({})", items.join(", ")) }
}
