//! Profiles of a run, and the gate on its costs.

use std::io;
use std::path::Path;

use hakoc::{Costs, RuntimeError, RuntimeErrorKind, Vm};

use super::args::Args;
use super::failure::{self, Failure};
use super::{input, output};

/// Readies a VM for what is to be measured. Also gives the gate's baseline, which is read before any time is spent.
pub fn prepare<'h>(vm: Vm<'h>, args: &Args) -> Result<(Vm<'h>, Option<Costs>), Failure> {
    match (&args.cpu_profile, &args.heap_profile, &args.gate) {
        (Some(_), ..) => Ok((vm.profile_cpu().map_err(Failure::Sampler)?, None)),
        (_, Some(_), _) => Ok((vm.profile_heap(), None)),
        // A file that is no baseline is not overwritten.
        (.., Some(path)) if args.accept && path.metadata().is_ok_and(|file| file.len() > 0) => {
            read_baseline(path).map(|_| (vm.count_costs(), None))
        }
        (.., Some(_)) if args.accept => Ok((vm.count_costs(), None)),
        (.., Some(path)) if !path.exists() => Err(Failure::NoBaseline(path.clone())),
        (.., Some(path)) => Ok((vm.count_costs(), Some(read_baseline(path)?))),
        _ => Ok((vm, None)),
    }
}

fn read_baseline(path: &Path) -> Result<Costs, Failure> {
    Costs::from_json(&input::read_text(path)?).map_err(|error| Failure::Read(path.to_owned(), io::Error::other(error)))
}

/// Writes the profile of a run, however that has ended.
pub fn write_profile(vm: &Vm, args: &Args) -> Result<(), Failure> {
    if let Some((path, profile)) = args.cpu_profile.as_ref().zip(vm.cpu_profile()) {
        report(args, &profile);
        let is_picture = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("svg"));
        output::write(path, |out| {
            if is_picture { profile.write_flame_graph(out) } else { out.write_all(profile.folded().as_bytes()) }
        })?;
    }
    if let Some((path, profile)) = args.heap_profile.as_ref().zip(vm.heap_profile()) {
        report(args, &profile);
        output::write(path, |out| profile.write_dhat(out))?;
    }
    Ok(())
}

/// Gives the command's exit code, after a run that has ended so.
pub fn judge(vm: &Vm, args: &Args, baseline: Option<Costs>, outcome: Result<u8, RuntimeError>) -> Result<u8, Failure> {
    let Some((path, costs)) = args.gate.as_ref().zip(vm.costs()) else { return Ok(outcome?) };
    // A run that gives up early is cheap, and says nothing about the costs.
    match outcome {
        Ok(0) => {}
        Ok(code) => return Err(Failure::GatedRun(format!("exited with {code}"))),
        Err(error) if matches!(error.kind, RuntimeErrorKind::Output(_)) => {
            return Err(Failure::GatedRun("could not write its output".to_owned()));
        }
        Err(error) => return Err(error.into()),
    }
    let Some(baseline) = baseline else {
        output::write(path, |out| costs.write_json(out))?;
        report(args, &format_args!("gate: accepted the costs as `{}`\n", path.display()));
        return Ok(0);
    };
    let comparison = costs.compare(&baseline);
    report(args, &format_args!("{comparison}\ngate: {}\n", if comparison.passes() { "passed" } else { "failed" }));
    Ok(u8::from(!comparison.passes()))
}

/// Writes to standard error, where under `--format json` every line is an object.
fn report(args: &Args, text: &dyn std::fmt::Display) {
    let text = text.to_string();
    failure::tell(args.format, &serde_json::json!({ "message": text.trim_end() }), || text.clone());
}
