//! Programs of several files that draw all their names from small pools, so that most names have several meanings.
//!
//! The generator applies the language's rules to a model of its own, and so knows what each line must print.

mod boxes;
mod enums;

use std::collections::BTreeMap;

use oorandom::Rand32;

use super::File;

const STATIC_BOXES: [&str; 3] = ["Util", "Tools", "Kit"];

/// A program with inheritance, delegation, enums that share variant names, and boxes that share names across files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Namesakes {
    /// The file to compile and run.
    pub entry: File,
    /// The files that it loads, which lie beside it.
    pub modules: Vec<File>,
    /// What it must print.
    pub output: String,
}

impl Namesakes {
    /// Writes the program of a seed.
    pub fn generate(seed: u64) -> Self {
        let mut world = World { random: Rand32::new(seed), units: Vec::new() };
        let mut imports: Vec<Vec<usize>> = Vec::new();
        for file in 0..2 + world.below(4) {
            let mut earlier = world.shuffled((0..file).collect());
            earlier.truncate(1 + world.below(3));
            imports.push(earlier);
        }
        world.load(imports.len() - 1, &imports, &mut BTreeMap::new());
        world.add_static_boxes();
        boxes::add(&mut world);
        enums::add(&mut world);
        world.finish()
    }
}

struct World {
    random: Rand32,
    /// In the order of loading, so the entry is last.
    units: Vec<Unit>,
}

/// A file in the making.
#[derive(Default)]
struct Unit {
    imports: Vec<usize>,
    text: String,
    /// Expressions that stand in this file, each with the text of its value.
    probes: Vec<(String, String)>,
}

/// The declarations of one kind, by name and then by unit.
type Declared<T> = BTreeMap<&'static str, BTreeMap<usize, T>>;

impl World {
    /// Adds a file after those that it imports, and gives its place.
    fn load(&mut self, file: usize, imports: &[Vec<usize>], loaded: &mut BTreeMap<usize, usize>) -> usize {
        if let Some(&unit) = loaded.get(&file) {
            return unit;
        }
        let imports: Vec<_> = imports[file].iter().map(|&import| self.load(import, imports, loaded)).collect();
        let text = imports.iter().enumerate().map(|(n, unit)| format!("using \"unit{unit}.hako\" as Alias{n}\n"));
        self.units.push(Unit { text: text.collect(), imports, probes: Vec::new() });
        loaded.insert(file, self.units.len() - 1);
        self.units.len() - 1
    }

    /// The unit whose declaration a bare name means: its own, else a direct import's, else the last one loaded.
    fn resolve<T>(&self, unit: usize, namesakes: &BTreeMap<usize, T>) -> usize {
        let rank = |&owner: &usize| (owner == unit, self.units[unit].imports.contains(&owner), owner);
        namesakes.keys().copied().max_by_key(rank).expect("a declared name has a declaration")
    }

    /// Each file has one, which is what an alias of the file means.
    fn add_static_boxes(&mut self) {
        let mut declared = Declared::new();
        for unit in 0..self.units.len() {
            let name = self.pick(&STATIC_BOXES);
            declared.entry(name).or_default().insert(unit, ());
            self.units[unit].text +=
                &format!("static box {name} {{\n  home = {unit}\n  who() {{ return me.home }}\n}}\n");
        }
        for unit in 0..self.units.len() {
            let aliases = self.units[unit].imports.iter().enumerate().map(|(n, &owner)| (format!("Alias{n}"), owner));
            let bare = declared.iter().map(|(name, namesakes)| (name.to_string(), self.resolve(unit, namesakes)));
            for (name, owner) in aliases.chain(bare).collect::<Vec<_>>() {
                self.probe(unit, format!("{name}.who()"), owner);
                self.probe(unit, format!("same({name}).home"), owner);
            }
        }
    }

    fn probe(&mut self, unit: usize, expression: String, expected: impl ToString) {
        self.units[unit].probes.push((expression, expected.to_string()));
    }

    /// Each file prints its probes, twice over, so that the caches of its call sites are used too.
    fn finish(self) -> Namesakes {
        let (mut modules, mut output, mut calls) = (Vec::new(), String::new(), String::new());
        for (unit, Unit { mut text, probes, .. }) in self.units.into_iter().enumerate() {
            text += &format!("function probe{unit}() {{\n");
            for (n, (expression, expected)) in probes.iter().enumerate() {
                text += &format!("  print(\"{unit}.{n} \" + {expression})\n");
                output += &format!("{unit}.{n} {expected}\n");
            }
            modules.push(File { path: format!("unit{unit}.hako"), text: text + "}\n" });
            calls += &format!("  probe{unit}()\n");
        }
        let mut entry = modules.pop().expect("the entry is loaded");
        entry.text += &format!("function same(value) {{ return value }}\nloop pass in 0..2 {{\n{calls}}}\n");
        Namesakes { entry, modules, output: output.repeat(2) }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.random.rand_range(0..bound as u32) as usize
    }

    fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn shuffled<T>(&mut self, mut items: Vec<T>) -> Vec<T> {
        for last in 1..items.len() {
            items.swap(last, self.below(last + 1));
        }
        items
    }

    /// Some of the units, and at least one.
    fn some_units(&mut self) -> Vec<usize> {
        let mut units = self.shuffled((0..self.units.len()).collect());
        units.truncate(1 + self.below(3));
        units
    }
}
