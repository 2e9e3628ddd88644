//! Spells functions as JSON. They are nearly all of a file, and serde would take longer over their keys than the
//! compiler takes over the source.

use std::io;

use serde::Serialize;

use crate::formats::mir_json::instruction::{Call, Callee, Const, ConstType, Instruction, Literal};
use crate::formats::mir_json::schema::{Block, Function};

#[derive(Default)]
pub(super) struct Text(pub Vec<u8>);

impl Text {
    /// A function without its closing brace, so that its types can follow.
    pub fn open_function(&mut self, function: &Function<Instruction>) -> io::Result<()> {
        self.raw(r#"{"name":"#).any(&function.name)?;
        self.raw(r#","params":"#).any(&function.params)?;
        self.extension(&function.hakoc)?;
        self.raw(r#","blocks":"#).list(&function.blocks, Self::block)
    }

    fn block(&mut self, block: &Block<Instruction>) -> io::Result<()> {
        self.raw(r#"{"id":"#).number(block.id).raw(r#","instructions":"#);
        self.list(&block.instructions, Self::instruction)?;
        self.raw("}");
        Ok(())
    }

    fn instruction(&mut self, instruction: &Instruction) -> io::Result<()> {
        use Instruction as I;
        match instruction {
            I::Const { dst, value, hakoc } => {
                self.op("const").field("dst", *dst).key("value").constant(value)?;
                self.extension(hakoc)?;
            }
            I::Copy { dst, src, hakoc } => self.op("copy").field("dst", *dst).field("src", *src).extension(hakoc)?,
            I::Binop { dst, operation, lhs, rhs, hakoc } => {
                self.op("binop").field("dst", *dst).key("operation").any(operation)?;
                self.field("lhs", *lhs).field("rhs", *rhs).extension(hakoc)?;
            }
            I::Compare { dst, operation, lhs, rhs } => {
                self.op("compare").field("dst", *dst).key("operation").any(operation)?;
                self.field("lhs", *lhs).field("rhs", *rhs);
            }
            I::Select { dst, cond, then_val, else_val } => {
                self.op("select").field("dst", *dst).field("cond", *cond);
                self.field("then_val", *then_val).field("else_val", *else_val);
            }
            I::Typeop { dst, operation, src, target_type } => {
                self.op("typeop").field("dst", *dst).key("operation").any(operation)?;
                self.field("src", *src).key("target_type").any(target_type)?;
            }
            I::Newbox { dst, name, args, hakoc } => {
                self.op("newbox").field("dst", *dst).key("type").any(name)?;
                self.key("args").any(args)?;
                self.extension(hakoc)?;
            }
            I::MirCall { dst, mir_call: Some(Call { callee: Some(callee), args, .. }), hakoc, .. } => {
                self.op("mir_call").key("dst").any(dst)?;
                self.raw(r#","mir_call":{"callee":"#).callee(callee)?;
                self.key("args").any(args)?;
                self.raw("}").extension(hakoc)?;
            }
            I::Phi { dst, incoming } => self.op("phi").field("dst", *dst).key("incoming").any(incoming)?,
            I::Jump { target, hakoc } => self.op("jump").field("target", *target).extension(hakoc)?,
            I::Branch { cond, then, otherwise } => {
                self.op("branch").field("cond", *cond).field("then", *then).field("else", *otherwise);
            }
            I::Ret { value } => self.op("ret").key("value").any(value)?,
            I::WeakNew { dst, box_val } => {
                self.op("weak_new").field("dst", *dst).field("box_val", *box_val);
            }
            I::Keepalive { values, hakoc } => {
                self.op("keepalive").key("values").any(values)?;
                self.extension(hakoc)?;
            }
            I::NoMatch { src } => {
                self.op("no_match").field("src", *src);
            }
            I::ClosureNew { dst, function, captures } => {
                self.op("closure_new").field("dst", *dst).key("function").any(function)?;
                self.key("captures").any(captures)?;
            }
            I::RecordNew { dst, name, fields } => {
                self.op("record_new").field("dst", *dst).key("type").any(name)?;
                self.key("fields").any(fields)?;
            }
            I::RecordWith { dst, src, fields } => {
                self.op("record_with").field("dst", *dst).field("src", *src).key("fields").any(fields)?;
            }
            I::Payload { dst, src, index } => {
                self.op("payload").field("dst", *dst).field("src", *src).field("index", *index);
            }
            I::VariantTag { dst, value } => {
                self.op("variant_tag").field("dst", *dst).field("value", *value);
            }
            _ => unreachable!("hakoc only reads the other ops"),
        }
        self.raw("}");
        Ok(())
    }

    fn constant(&mut self, constant: &Const) -> io::Result<()> {
        let Const::Typed { kind: ConstType::Named(kind), value: Literal::Int(value) } = constant else {
            return self.any(constant);
        };
        self.raw(r#"{"type":"#).any(kind)?;
        self.key("value").number(*value).raw("}");
        Ok(())
    }

    fn callee(&mut self, callee: &Callee) -> io::Result<()> {
        match callee {
            Callee::Global { name } => self.raw(r#"{"type":"Global","name":"#).any(name)?,
            Callee::Method { name, box_name, receiver } => {
                self.raw(r#"{"type":"Method","name":"#).any(name)?;
                if let Some(box_name) = box_name {
                    self.key("box_name").any(box_name)?;
                }
                self.key("receiver").any(receiver)?;
            }
            _ => return self.any(callee),
        }
        self.raw("}");
        Ok(())
    }

    #[inline(always)]
    fn op(&mut self, name: &str) -> &mut Self {
        self.raw(r#"{"op":""#).raw(name).raw("\"")
    }

    /// Any key but the first of its object.
    #[inline(always)]
    fn key(&mut self, key: &str) -> &mut Self {
        self.raw(",\"").raw(key).raw("\":")
    }

    #[inline(always)]
    fn field(&mut self, key: &str, value: u32) -> &mut Self {
        self.key(key).number(value)
    }

    fn extension(&mut self, extension: &Option<impl Serialize>) -> io::Result<()> {
        match extension {
            Some(extension) => self.key("hakoc").any(extension),
            None => Ok(()),
        }
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T) -> io::Result<()>) -> io::Result<()> {
        self.raw("[");
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.raw(",");
            }
            write(self, item)?;
        }
        self.raw("]");
        Ok(())
    }

    fn any(&mut self, value: &(impl Serialize + ?Sized)) -> io::Result<()> {
        Ok(serde_json::to_writer(&mut self.0, value)?)
    }

    fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(number))
    }

    #[inline(always)]
    fn raw(&mut self, text: &str) -> &mut Self {
        self.0.extend_from_slice(text.as_bytes());
        self
    }
}
