//! What the host has given a VM: its outputs, its arguments and its functions.

use std::cell::RefCell;
use std::io::{self, BufWriter, Write};

use rustc_hash::FxHashMap;

use super::value::{Export, Value};
use crate::runtime::{Context, Failure, Host, Outcome, Stream, Val};

type HostFunction<'h> = Box<dyn FnMut(&[Value]) -> Result<Value, String> + 'h>;

pub(super) struct Surroundings<'h> {
    pub output: RefCell<BufWriter<Box<dyn Write + 'h>>>,
    pub flushes_lines: bool,
    pub error_output: RefCell<Box<dyn Write + 'h>>,
    pub args: Vec<String>,
    bindings: FxHashMap<String, u32>,
    functions: Vec<RefCell<HostFunction<'h>>>,
}

impl Default for Surroundings<'_> {
    fn default() -> Self {
        Self {
            output: RefCell::new(BufWriter::with_capacity(0, Box::new(io::sink()))),
            flushes_lines: false,
            error_output: RefCell::new(Box::new(io::sink())),
            args: Vec::new(),
            bindings: FxHashMap::default(),
            functions: Vec::new(),
        }
    }
}

impl<'h> Surroundings<'h> {
    pub fn bind(&mut self, name: &str, function: HostFunction<'h>) {
        self.bindings.insert(name.to_owned(), self.functions.len() as u32);
        self.functions.push(RefCell::new(function));
    }
}

fn write_line(out: &mut impl Write, [prefix, text]: [&str; 2]) -> io::Result<()> {
    [prefix, text, "\n"].into_iter().try_for_each(|part| out.write_all(part.as_bytes()))
}

impl Host for Surroundings<'_> {
    fn write_line(&self, stream: Stream, parts: [&str; 2]) -> io::Result<()> {
        if stream == Stream::Output {
            write_line(&mut *self.output.borrow_mut(), parts)?;
            return if self.flushes_lines { self.flush() } else { Ok(()) };
        }
        // The two may go to the same place.
        self.flush()?;
        let mut errors = self.error_output.borrow_mut();
        let mut line = BufWriter::with_capacity(1024, &mut *errors);
        match write_line(&mut line, parts).and_then(|()| line.flush()) {
            // That no one reads the complaints any more is no reason to stop the work.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            outcome => outcome,
        }
    }

    fn flush(&self) -> io::Result<()> {
        self.output.borrow_mut().flush()
    }

    fn arguments(&self) -> &[String] {
        &self.args
    }

    fn binding(&self, name: &str) -> Option<u32> {
        self.bindings.get(name).copied()
    }

    fn call(&self, cx: Context, binding: u32, args: &[Val]) -> Outcome<Val> {
        let mut export = Export::new(cx);
        let args = args.iter().map(|arg| export.value(arg)).collect::<Outcome<Vec<_>>>()?;
        // The host may write to the same place as the program.
        self.flush()?;
        let result = self.functions[binding as usize].borrow_mut()(&args);
        drop((args, export));
        result.map_err(Failure::script)?.import(cx)
    }
}
