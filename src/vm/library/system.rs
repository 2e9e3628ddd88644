//! Output, files, paths, the clock and the environment. Files and the environment need the host's grant.

use std::fs::{File, OpenOptions};
use std::io::{self, BufRead, Read, Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use super::{Builtin, builtin, collections};
use crate::vm::error::{Failure, Outcome, RuntimeErrorKind, fail};
use crate::vm::machine::Machine;
use crate::vm::value::{OpenFile, Val};

/// Functions by a bare name, and those of `env` and the like by a dotted one.
pub(super) static FUNCTIONS: &[Builtin] = &[
    builtin(&["print", "println", "env.console.log", "env.console.println", "nyash.console.log"], 0..=1, |vm, args| {
        print(vm, "", args.first())
    }),
    builtin(&["error", "env.error", "env.console.error"], 1..=1, |vm, args| complain(vm, "[error] ", &args[0])),
    builtin(&["env.console.warn"], 1..=1, |vm, args| complain(vm, "[warn] ", &args[0])),
    builtin(&["exit", "env.exit"], 0..=1, |vm, args| {
        let code = args.first().map_or(Ok(0), |code| vm.int(code))? as u8;
        Err(Failure::new(RuntimeErrorKind::Exit(code), format!("the program called `exit({code})`")))
    }),
    builtin(&["panic"], 1..=1, |vm, args| {
        let message = shown(vm, &args[0])?;
        fail!("panic: {}", vm.str(&message)?)
    }),
    builtin(&["env.get"], 1..=1, variable),
    builtin(&["env.set"], 2..=2, |vm, args| {
        let value = if args[1].is_null() { Val::NULL } else { vm.text_of(&args[1])? };
        need_environment(vm)?;
        collections::map_set(vm, &[vm.host.variables.clone(), args[0].clone(), value])
    }),
    builtin(&["env.args"], 0..=0, |vm, _| Ok(vm.arguments())),
    builtin(&["env.console.readLine"], 0..=0, read_line),
    builtin(&["env.now_ms", "env.time.now_ms"], 0..=0, now_ms),
    builtin(&["env.file.read"], 1..=1, |vm, args| {
        let file = File::open(path(vm, &args[0])?);
        file.map_or(Ok(Val::NULL), |mut file| read_text(vm, &mut file))
    }),
    builtin(&["__mir__.log", "__mir__.mark"], 0..=usize::MAX, |_, _| Ok(Val::NULL)),
];

pub(super) static CONSOLE: &[Builtin] = &[
    builtin(&["log", "println"], 1..=1, |vm, args| print(vm, "[Console LOG] ", args.get(1))),
    builtin(&["warn"], 1..=1, |vm, args| print(vm, "[Console WARN] ", args.get(1))),
    builtin(&["error"], 1..=1, |vm, args| print(vm, "[Console ERROR] ", args.get(1))),
    builtin(&["clear"], 0..=0, |_, _| Ok(Val::NULL)),
    builtin(&["readLine"], 0..=0, read_line),
];

pub(super) static TIME: &[Builtin] = &[builtin(&["now_ms", "now"], 0..=0, now_ms)];

pub(super) static FILE: &[Builtin] = &[
    builtin(&["open"], 1..=2, open),
    builtin(&["exists"], 1..=1, |vm, args| Ok(path(vm, &args[1])?.exists().into())),
    builtin(&["read"], 0..=0, |vm, args| {
        file(args).borrow_mut().as_mut().map_or(Ok(Val::NULL), |file| read_text(vm, file))
    }),
    builtin(&["readBytes"], 0..=0, |vm, args| {
        let Some(bytes) = file(args).borrow_mut().as_mut().map(|file| read(vm, file)).transpose()? else {
            return Ok(Val::NULL);
        };
        vm.reserve(bytes.len() * size_of::<Val>())?;
        Ok(vm.world.heap.array(bytes.into_iter().map(|byte| i64::from(byte).into()).collect()))
    }),
    builtin(&["write"], 1..=1, |vm, args| {
        let text = vm.text_of(&args[1])?;
        write(args, vm.str(&text)?.as_bytes())
    }),
    builtin(&["writeBytes"], 1..=1, |_, args| {
        let byte = |value: &Val| u8::try_from(value.as_int()?).ok();
        let bytes = args[1].as_array().and_then(|array| array.borrow().iter().map(byte).collect::<Option<Vec<_>>>());
        write(args, &bytes.ok_or_else(|| Failure::script("expected an array of integers from 0 to 255"))?)
    }),
    builtin(&["close", "fini"], 0..=0, |_, args| {
        file(args).take();
        Ok(Val::NULL)
    }),
];

/// These work on the text of paths, and touch no file.
pub(super) static PATH: &[Builtin] = &[
    builtin(&["join"], 2..=2, |vm, args| path_text(vm, Some(Path::new(vm.str(&args[1])?).join(vm.str(&args[2])?)))),
    builtin(&["dirname"], 1..=1, |vm, args| path_text(vm, Path::new(vm.str(&args[1])?).parent())),
    builtin(&["basename"], 1..=1, |vm, args| path_text(vm, Path::new(vm.str(&args[1])?).file_name())),
    builtin(&["extname"], 1..=1, |vm, args| {
        let extension = Path::new(vm.str(&args[1])?).extension();
        path_text(vm, extension.map(|extension| format!(".{}", extension.display())))
    }),
    builtin(&["isAbs"], 1..=1, |vm, args| Ok(Path::new(vm.str(&args[1])?).has_root().into())),
    builtin(&["normalize"], 1..=1, |vm, args| path_text(vm, Some(normalize(Path::new(vm.str(&args[1])?))))),
];

impl Machine<'_> {
    /// The program's arguments, as a new array.
    pub(in crate::vm) fn arguments(&self) -> Val {
        self.world.heap.array(self.host.args.iter().map(|arg| arg.as_str().into()).collect())
    }
}

/// A value as `print` shows it.
fn shown(vm: &mut Machine<'_>, value: &Val) -> Outcome<Val> {
    if value.is_null() { Ok("null".into()) } else { vm.text_of(value) }
}

fn print(vm: &mut Machine<'_>, prefix: &str, value: Option<&Val>) -> Outcome<Val> {
    let text = value.map_or(Ok("".into()), |value| shown(vm, value))?;
    for part in [prefix, vm.str(&text)?, "\n"] {
        vm.host.output.write_all(part.as_bytes())?;
    }
    if vm.host.flushes_lines {
        vm.host.output.flush()?;
    }
    Ok(Val::NULL)
}

fn complain(vm: &mut Machine<'_>, prefix: &str, value: &Val) -> Outcome<Val> {
    let text = shown(vm, value)?;
    let line = format!("{prefix}{}\n", vm.str(&text)?);
    vm.host.output.flush()?;
    vm.host.error_output.write_all(line.as_bytes())?;
    vm.host.error_output.flush()?;
    Ok(Val::NULL)
}

fn need(is_granted: bool, what: &str) -> Outcome<()> {
    let denied = || Failure::new(RuntimeErrorKind::Denied, format!("the host has not granted access to {what}"));
    is_granted.then_some(()).ok_or_else(denied)
}

fn need_environment(vm: &Machine<'_>) -> Outcome<()> {
    need(vm.host.grants_environment, "the environment")
}

/// The path of a file that the program may touch.
fn path<'v>(vm: &Machine<'_>, argument: &'v Val) -> Outcome<&'v Path> {
    need(vm.host.grants_files, "files")?;
    vm.str(argument).map(Path::new)
}

fn variable(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    need_environment(vm)?;
    let name = vm.str(&args[0])?;
    if let Some(value) = vm.host.variables.as_map().and_then(|variables| variables.borrow().get(&args[0]).cloned()) {
        return Ok(value);
    }
    std::env::var_os(name).map_or(Ok(Val::NULL), |value| vm.string(&value.to_string_lossy()))
}

fn now_ms(_: &mut Machine<'_>, _: &[Val]) -> Outcome<Val> {
    Ok((SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as i64).into())
}

/// The next line of the standard input without its ending, or `null` at the end.
fn read_line(vm: &mut Machine<'_>, _: &[Val]) -> Outcome<Val> {
    need_environment(vm)?;
    vm.host.output.flush()?;
    let mut stdin = io::stdin().lock();
    let bytes = read_in_pieces(vm, |bytes| {
        let len = stdin.by_ref().take(PIECE).read_until(b'\n', bytes)?;
        Ok(len > 0 && !bytes.ends_with(b"\n"))
    })?;
    decode(&bytes)?.lines().next().map_or(Ok(Val::NULL), |line| vm.string(line))
}

fn file(args: &[Val]) -> &OpenFile {
    args[0].as_file().expect("the receiver's kind chose this method")
}

/// Gives 1 if the file could be opened, and else 0.
fn open(vm: &mut Machine<'_>, args: &[Val]) -> Outcome<Val> {
    let (path, mut options) = (path(vm, &args[1])?, OpenOptions::new());
    match args.get(2).map_or(Ok("r"), |mode| vm.str(mode))? {
        "r" | "rb" => options.read(true),
        "w" | "wb" => options.write(true).create(true).truncate(true),
        "a" | "ab" => options.append(true).create(true),
        "rw" | "r+" => options.read(true).write(true).create(true),
        mode => fail!("unknown file mode `{mode}`; the modes are `r`, `w`, `a` and `rw`"),
    };
    file(args).replace(options.open(path).ok());
    Ok(i64::from(file(args).borrow().is_some()).into())
}

/// The most bytes that are read between two checks of the memory limit.
const PIECE: u64 = 1 << 20;

/// Calls `more`, which appends at most [`PIECE`] bytes, until it says that there are no more.
fn read_in_pieces(vm: &mut Machine<'_>, mut more: impl FnMut(&mut Vec<u8>) -> io::Result<bool>) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    while more(&mut bytes).map_err(|error| Failure::script(format!("cannot read: {error}")))? {
        vm.reserve_string(bytes.len())?;
    }
    Ok(bytes)
}

fn read(vm: &mut Machine<'_>, file: &mut File) -> Outcome<Vec<u8>> {
    read_in_pieces(vm, |bytes| Ok(Read::take(&*file, PIECE).read_to_end(bytes)? > 0))
}

fn read_text(vm: &mut Machine<'_>, file: &mut File) -> Outcome<Val> {
    let bytes = read(vm, file)?;
    // What is not text can still be read as bytes, if the file can go back.
    decode(&bytes).map(Val::from).inspect_err(|_| drop(file.seek_relative(-(bytes.len() as i64))))
}

fn decode(bytes: &[u8]) -> Outcome<&str> {
    str::from_utf8(bytes).map_err(|error| Failure::script(format!("cannot read as text: {error}")))
}

/// Gives the number of bytes written.
fn write(args: &[Val], bytes: &[u8]) -> Outcome<Val> {
    match file(args).borrow_mut().as_mut().map(|file| file.write_all(bytes)) {
        Some(Ok(())) => Ok(bytes.len().into()),
        Some(Err(error)) => fail!("cannot write: {error}"),
        None => fail!("cannot write: the file is not open"),
    }
}

fn path_text(vm: &mut Machine<'_>, path: Option<impl AsRef<Path>>) -> Outcome<Val> {
    vm.string(&path.as_ref().map(|path| path.as_ref().to_string_lossy()).unwrap_or_default())
}

fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match (component, normal.components().next_back()) {
            (Component::CurDir, _) | (Component::ParentDir, Some(Component::RootDir)) => {}
            (Component::ParentDir, Some(Component::Normal(_))) => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    if normal.as_os_str().is_empty() { ".".into() } else { normal }
}
