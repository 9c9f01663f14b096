//! Expressions of each type. They mostly keep clear of exceptions, so that the code after them runs.

use crate::{
    program::Generator,
    text::{Text, text},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Boolean,
    Byte,
    Char,
    Short,
    Int,
    Long,
    Float,
    Double,
}

use Type::*;

impl Type {
    pub const ALL: [Self; 8] = [Boolean, Byte, Char, Short, Int, Long, Float, Double];

    pub fn name(self) -> &'static str {
        ["boolean", "byte", "char", "short", "int", "long", "float", "double"][self as usize]
    }

    /// What the names of its variables end in.
    pub fn letter(self) -> char {
        b"ZBCSIJFD"[self as usize].into()
    }

    fn one(self) -> &'static str {
        ["true", "(byte) 1", "'a'", "(short) 1", "1", "1L", "1f", "1d"][self as usize]
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Byte | Char | Short | Int | Long)
    }
}

const INTS: &str = "0 1 2 3 -1 -2 5 7 8 10 16 31 32 33 63 64 100 127 128 -128 255 256 1000 32767 65535 65536 -65536 \
                    1000003 0x55555555 0x40000000 2147483647 2147483646 -2147483648 -2147483647";
const LONGS: &str = "0 1 -1 2 3 7 10 63 64 255 1000000007 2147483647 2147483648 -2147483648 -2147483649 4294967295 \
                     4294967296 0x123456789abcdef 9223372036854775807 -9223372036854775808";
const FLOATS: &str = "0.0 -0.0 1.0 -1.0 0.5 2.0 0.1 -3.75 2.5 1e-40 3e38 2147483648.0 -1e19 16777217.0 1.0/0 0.0/0";

impl Generator {
    pub fn numeric_type(&mut self) -> Type {
        self.pick(&[Byte, Char, Short, Int, Int, Int, Int, Int, Long, Long, Long, Float, Double, Double])
    }

    pub fn any_type(&mut self) -> Type {
        if self.one_in(12) { Boolean } else { self.numeric_type() }
    }

    pub fn constant(&mut self, ty: Type) -> Text {
        let name = ty.name();
        let value = match ty {
            Boolean => return self.word("true false").into(),
            Long => return format!("({}L)", self.word(LONGS)).into(),
            Float | Double => self.word(FLOATS),
            _ => self.word(INTS),
        };
        text!("(({name}) ({value}))")
    }

    /// Something that can be assigned to.
    pub fn place(&mut self, ty: Type, depth: u32) -> Text {
        let (letter, copy) = (ty.letter(), self.below(2));
        match self.below(10) {
            0 => text!("s{letter}"),
            1 | 2 => text!("@.f{letter}", self.object(depth.min(1))),
            3 | 4 => text!("@[@]", self.array(ty), self.index(depth.min(1))),
            5 if ty == Int && self.one_in(3) => text!("grid[@ & 3][@ % 7 & 3]", self.value(Int, 0), self.value(Int, 0)),
            5 if ty == Int && self.one_in(4) => text!("shared"),
            5 if ty == Int => text!("small[{copy}]"),
            _ => text!("v{letter}{copy}"),
        }
    }

    pub fn array(&mut self, ty: Type) -> String {
        if ty == Int && self.one_in(2) { "ints".into() } else { format!("a{}", ty.letter()) }
    }

    pub fn index(&mut self, depth: u32) -> Text {
        match (self.counter(), self.below(24)) {
            (Some(counter), 0..12) => counter.into(),
            (Some(counter), 12..15) => format!("{counter} + {}", self.word("1 2 5 phase")).into(),
            (Some(counter), 15) => self.word("2*#+1 39-# 3*# #/2 #%5").replace('#', &counter).into(),
            (_, 16) => self.word("0 1 7 39 phase phase*8 3-phase").into(),
            (_, 17) => text!("(@ >>> 1) % 40", self.value(Int, depth)),
            _ => text!("@ & 31", self.value(Int, depth)),
        }
    }

    pub fn object(&mut self, depth: u32) -> Text {
        let object = match self.below(if depth == 0 { 10 } else { 16 }) {
            0..4 => text!("local"),
            4..7 => text!("other"),
            7 => text!("given"),
            8 => text!("escaped"),
            9 => text!("objects[phase & 3]"),
            10 => text!("objects[@ & 3]", self.value(Int, depth - 1)),
            11 => text!("new Base(@)", self.value(Int, depth - 1)),
            12 => text!("(@ ? @ : @)", self.value(Boolean, depth - 1), self.object(0), self.object(depth - 1)),
            13 => text!("@.copy()", self.object(0)),
            14 => text!("(other.next == null ? other : other.next)"),
            _ => {
                let (phase, rare) = (
                    self.word("1 2 3 4 5"),
                    self.word("new_Left(2) new_Right(phase-4) Late.make(3) (Base)null (Left)other"),
                );
                Text::from(format!("(phase == {phase} ? {} : other)", rare.replace('_', " ")))
            }
        };
        object.or_else("other")
    }

    pub fn value(&mut self, ty: Type, depth: u32) -> Text {
        self.spend(1);
        let value = if depth == 0 || self.one_in(6) { self.leaf(ty) } else { self.compound(ty, depth - 1) };
        value.or_else(ty.one())
    }

    fn leaf(&mut self, ty: Type) -> Text {
        match (self.counter().filter(|_| ty == Int), self.below(10)) {
            (Some(counter), 0..3) => counter.into(),
            (_, 3..5) => self.constant(ty),
            (_, 5) if ty == Int => self.word("phase ints.length (+boxed) pair.first()").into(),
            // An index has a value of its own, so this ends only by chance.
            _ => self.place(ty, 0),
        }
    }

    fn compound(&mut self, ty: Type, depth: u32) -> Text {
        let name = ty.name();
        match (ty, self.below(16)) {
            (_, 0) => text!("(@ ? @ : @)", self.value(Boolean, depth), self.value(ty, depth), self.value(ty, depth)),
            (Boolean, _) => self.condition(depth),
            (Byte | Char | Short, _) | (_, 1..3) => {
                let from = self.numeric_type();
                text!("(({name}) @)", self.value(from, depth))
            }
            (_, 3) => {
                let operator = if ty.is_integer() { self.word("- ~") } else { "-" };
                text!("({operator}(@))", self.value(ty, depth))
            }
            (_, 4..6) => self.library_call(ty, depth),
            (Int, 6 | 7) => self.call(depth),
            (Int | Long, 8) => {
                let operator = self.word("/ %");
                let divisor = match self.below(8) {
                    0 => self.value(ty, 0),
                    1 => text!("(phase - 4)"),
                    2..5 => format!("({})", self.word("1 -1 2 3 -3 4 7 -8 10 641 1024 1000003 -2147483648")).into(),
                    _ => text!("(@ | 1)", self.value(ty, depth)),
                };
                text!("(@ {operator} @)", self.value(ty, depth), divisor)
            }
            (Int | Long, 9 | 10) => {
                let operator = self.word("<< >> >>>");
                text!("(@ {operator} @)", self.value(ty, depth), self.value(Int, 0))
            }
            _ => {
                let operator = self.word(if ty.is_integer() { "+ + - - * & | ^" } else { "+ + - - * * / %" });
                text!("(@ {operator} @)", self.value(ty, depth), self.value(ty, depth))
            }
        }
    }

    fn condition(&mut self, depth: u32) -> Text {
        let relation = self.word("< <= == != > >=");
        match self.below(12) {
            0..2 => {
                let phase = self.below(7);
                text!("(phase {relation} {phase})")
            }
            2 => {
                let operator = self.word("&& || ^ &");
                text!("(@ {operator} !@)", self.value(Boolean, depth), self.value(Boolean, depth))
            }
            3 => {
                let class = self.word("Left Right Scaled");
                text!("((Object) @ instanceof {class})", self.object(depth))
            }
            4 => text!("((Object) @ == @)", self.object(depth), self.object(0)),
            5 => text!("((@ & 63) == 5)", self.value(Int, depth)),
            6 => text!("(Integer.valueOf(@ & 127) == boxed)", self.value(Int, depth)),
            _ => {
                let ty = self.numeric_type();
                text!("(@ {relation} @)", self.value(ty, depth), self.value(ty, depth))
            }
        }
    }

    /// Each `#` is a value of the type that its letter names.
    fn library_call(&mut self, ty: Type, depth: u32) -> Text {
        let template = self.word(match ty {
            Int => {
                "Math.min(#I,#I) Math.max(#I,#I) Math.abs(#I) Integer.bitCount(#I) Long.bitCount(#J) Integer.signum(#I) \
                 Integer.numberOfLeadingZeros(#I) Long.numberOfTrailingZeros(#J) Integer.rotateLeft(#I,#I) \
                 Integer.reverseBytes(#I) Integer.compare(#I,#I) Long.compare(#J,#J) Double.compare(#D,#D) \
                 Integer.compareUnsigned(#I,#I) Math.floorMod(#I,7) Float.floatToIntBits(#F) Math.round(#F) \
                 Math.addExact(#I>>1,#I) Integer.toString(#I).hashCode() \"text\".charAt(#I&3)+0 Long.hashCode(#J)"
            }
            Long => {
                "Math.min(#J,#J) Math.max(#J,#J) Math.abs(#J) Long.rotateRight(#J,#I) Long.reverseBytes(#J) \
                 Math.multiplyHigh(#J,#J) Double.doubleToLongBits(#D) Math.round(#D) Math.floorDiv(#J,-5L) \
                 pair.second() Long.valueOf(#J).longValue() Integer.toUnsignedLong(#I)"
            }
            Float => "Math.abs(#F) Math.min(#F,#F) Math.max(#F,#F) Math.fma(#F,#F,0.5f) Float.intBitsToFloat(#I>>>2)",
            _ => {
                "Math.abs(#D) Math.sqrt(#D) Math.floor(#D) Math.ceil(#D) Math.rint(#D) Math.min(#D,#D) Math.max(#D,#D) \
                 StrictMath.log(#D) Math.atan2(#D,#D) Math.tanh(#D) Math.asin(#D) Math.pow(#D,2) Math.signum(#D)"
            }
        });
        self.spend(if template.contains("fma") { 30 } else { 4 });
        let mut pieces = template.split('#');
        let mut parts = vec![format!("({}", pieces.next().unwrap_or_default()).into()];
        for piece in pieces {
            let ty = Type::ALL.into_iter().find(|ty| piece.starts_with(ty.letter())).expect("a letter follows");
            parts.extend([self.value(ty, depth), piece[1..].into()]);
        }
        text!("@)", Text::Joined(parts))
    }

    pub fn call(&mut self, depth: u32) -> Text {
        self.spend(3);
        match (self.below(10), self.affordable_method()) {
            (0..5, Some(method)) => {
                let [int, long, double] = [Int, Long, Double].map(|ty| self.value(ty, depth.min(1)));
                let array = if self.one_in(8) { "small" } else { "ints" };
                text!("m{method}(@, @, @, @, {array})", int, long, double, self.object(depth))
            }
            (5, _) => text!("((Scaled) @).scale(@)", self.object(depth), self.value(Int, depth)),
            (6, _) => text!("@.bump()", self.object(depth)),
            (7, _) => text!("operator.applyAsInt(@, @)", self.value(Int, depth), self.value(Int, depth)),
            (8, _) => text!("descend(phase, @)", self.value(Int, depth)),
            _ => text!("@.step(@)", self.object(depth), self.value(Int, depth)),
        }
    }
}
