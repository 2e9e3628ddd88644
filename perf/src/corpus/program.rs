//! Lays out a program: boxes of generated functions, each with a `report` that calls them and prints.

use std::mem;

use super::writer::Writer;
use super::{File, MAX_DEPTH, Profile, Recipe, Size, Twin};

const FUNCTIONS_PER_BOX: usize = 25;
pub(crate) const FUNCTIONS_PER_MODULE: usize = 6;
/// The first functions of a box call nothing and are the only ones called, so chains of calls stay short.
const LEAVES_PER_BOX: usize = 3;
const MOST_IMPORTS: usize = 4;

/// The files of a program, entry first, and how many functions were generated.
pub(super) fn write(recipe: Recipe, twin: Option<Twin>) -> (Vec<File>, usize) {
    let grammar = recipe.profile.grammar(twin);
    let depth = recipe.depth.unwrap_or(recipe.profile.depth()).min(MAX_DEPTH);
    let writer = Writer::new(&grammar, recipe.seed, depth);
    let mut program = Program { writer, size: recipe.size, files: Vec::new(), filed_bytes: 0, boxes: 0, functions: 0 };
    if recipe.profile == Profile::Modules {
        program.write_modules();
    } else {
        program.writer.lines("prelude", &[]);
        while !program.is_full() {
            program.write_box(FUNCTIONS_PER_BOX, &[]);
        }
    }
    program.writer.lines("begin_main", &[]);
    program.for_each_box("run");
    program.writer.lines("end_main", &[]);
    program.end_file(match twin {
        None => "main.hako",
        Some(Twin::Lua) => "main.lua",
        Some(Twin::C) => "main.c",
    });
    program.files.rotate_right(1);
    (program.files, program.functions)
}

struct Program<'g> {
    writer: Writer<'g>,
    size: Size,
    files: Vec<File>,
    filed_bytes: usize,
    boxes: usize,
    functions: usize,
}

impl Program<'_> {
    fn write_modules(&mut self) {
        while !self.is_full() {
            let earlier = self.boxes;
            let mut imports = Vec::from_iter((0..earlier.min(MOST_IMPORTS)).map(|_| self.writer.below(earlier)));
            imports.sort_unstable();
            imports.dedup();
            for &unit in &imports {
                self.writer.lines("import", &[box_name(unit)]);
            }
            let callees = Vec::from_iter(imports.iter().map(|&unit| function_names(unit, unit * FUNCTIONS_PER_MODULE)));
            self.write_box(FUNCTIONS_PER_MODULE, &callees);
            self.end_file(&format!("units/{}.hako", box_name(earlier)));
        }
        self.writer.lines("manifest", &[]);
        self.end_file("hako.toml");
        self.writer.lines("member_manifest", &[]);
        self.for_each_box("export");
        self.end_file("units/hako_module.toml");
        self.for_each_box("import");
    }

    fn write_box(&mut self, most_functions: usize, imported: &[[String; 2]]) {
        let unit = [box_name(self.boxes)];
        let mut written = Vec::new();
        self.writer.callees.clear();
        self.writer.lines("begin_box", &unit);
        while written.is_empty() || (written.len() < most_functions && !self.is_full()) {
            if written.len() == LEAVES_PER_BOX {
                self.writer.callees = [&written, imported].concat();
            }
            let names = function_names(self.boxes, self.functions);
            self.writer.lines("function", &names);
            written.push(names);
            self.functions += 1;
        }
        self.writer.lines("begin_report", &unit);
        written.iter().for_each(|names| self.writer.lines("trials", names));
        self.writer.lines("end_report", &[]);
        self.boxes += 1;
    }

    fn for_each_box(&mut self, rule: &str) {
        (0..self.boxes).for_each(|unit| self.writer.lines(rule, &[box_name(unit)]));
    }

    fn is_full(&self) -> bool {
        let reached = match self.size {
            Size::Bytes(bytes) => self.filed_bytes + self.writer.text.len() >= bytes,
            Size::Functions(functions) => self.functions >= functions,
        };
        reached && self.functions > 0
    }

    fn end_file(&mut self, path: &str) {
        self.filed_bytes += self.writer.text.len();
        self.files.push(File { path: path.to_owned(), text: mem::take(&mut self.writer.text) });
    }
}

fn box_name(unit: usize) -> String {
    format!("Unit{unit}")
}

/// The name of the box, and of the function in it.
fn function_names(unit: usize, function: usize) -> [String; 2] {
    [box_name(unit), format!("scan_{function}")]
}
