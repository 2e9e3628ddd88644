//! A build tool whose build files are Hakorune: a host box, a callback for each target, and a serde struct.

use std::collections::BTreeMap;

use hakoc::{BoxType, Compiler, Handle, HostApi, HostBox, HostError, Limits, Serde, Vm};
use serde::{Deserialize, Serialize};

const BUILD_FILE: &str = r#"
local project = new Project()
add_objects(project, ["main", "util"])
project.rule(%{ "name" => "app", "needs" => ["main.o", "util.o"] }, fn(target) {
  return "cc -o " + target.name + " " + target.needs.join(" ")
})
return project

function add_objects(project, stems) {
  loop i in 0..stems.length() {
    local source = stems[i] + ".c"
    project.rule(%{ "name" => stems[i] + ".o" }, fn(target) { return "cc " + flags() + " -c " + source })
  }
}"#;

#[derive(Serialize, Deserialize)]
struct Target {
    name: String,
    #[serde(default)]
    needs: Vec<String>,
}

/// Each target that is yet to be built, with the function that gives its command.
#[derive(Default)]
struct Project(BTreeMap<String, (Target, Handle)>);

impl HostBox for Project {
    const NAME: &str = "Project";
}

fn plan(goal: &str) -> Result<Vec<String>, HostError> {
    let add_rule = |project: &mut Project, Serde(target): Serde<Target>, recipe: Handle| {
        project.0.insert(target.name.clone(), (target, recipe));
    };
    let project = BoxType::new().constructor(Project::default).method("rule", add_rule);
    let api = HostApi::new().host_box(project).function("flags", || "-O2");

    let program = Compiler::new().host_names(api.names()).compile_str("build.hako", BUILD_FILE)?;
    let mut vm = Vm::new(&program).host_api(api).limits(Limits { steps: Some(100_000), ..Limits::default() });
    let mut project: Project = vm.evaluate::<Handle>()?.with(&mut vm, std::mem::take)?;
    let mut commands = Vec::new();
    build(goal, &mut project, &mut vm, &mut commands)?;
    Ok(commands)
}

/// A name without a rule is a source file, or has been built.
fn build(name: &str, project: &mut Project, vm: &mut Vm, commands: &mut Vec<String>) -> Result<(), HostError> {
    let Some((target, recipe)) = project.0.remove(name) else { return Ok(()) };
    for need in &target.needs {
        build(need, project, vm, commands)?;
    }
    commands.push(recipe.call(vm, (Serde(target),))?);
    Ok(())
}

fn main() -> Result<(), HostError> {
    println!("{}", plan("app")?.join("\n"));
    Ok(())
}

#[test]
fn targets_come_after_what_they_need() {
    assert_eq!(plan("app").unwrap(), ["cc -O2 -c main.c", "cc -O2 -c util.c", "cc -o app main.o util.o"]);
}
