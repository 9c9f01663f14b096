//! Statements. Any of them can be left out, since each variable is declared at the top of its method.

use crate::{
    expressions::Type::{self, Boolean, Int},
    program::Generator,
    text::{Text, text},
};

/// `#` is the counter. Each comes with about how often it runs.
const LOOPS: [(&str, u32); 16] = [
    ("int # = 0; # < 3; #++", 3),
    ("int # = 0; # < 8; #++", 8),
    ("int # = 0; # < ints.length; #++", 40),
    ("int # = 1; # < aI.length - 2; #++", 40),
    ("int # = 0; # <= 34; # += 2", 18),
    ("int # = 33; # >= 0; #--", 34),
    ("int # = 30; # > phase; # -= 3", 10),
    ("int # = phase; # != 20; #++", 20),
    ("int # = 0; # < phase * 8; #++", 16),
    ("int # = 4 - phase; # < 12; #++", 10),
    ("int # = 0, n# = vI0 & 31; # < n#; #++", 16),
    ("int # = vI1 & 7, n# = vI0 % 36; # <= n#; #++", 16),
    ("int # = 1; # < 40; # *= 2", 6),
    ("int # = 2147483640; # > 0 && # <= 2147483647; # += 3", 3),
    ("int # = -2147483640; # < 0; # -= 2", 5),
    ("int # = 2147483637; # < 2147483647; #++", 10),
];
const EXCEPTIONS: &str = "RuntimeException RuntimeException ArithmeticException ArrayIndexOutOfBoundsException \
                          NullPointerException IllegalStateException ClassCastException";

impl Generator {
    pub fn block(&mut self, most: u32, depth: u32) -> Text {
        Text::Joined((0..=self.below(most)).map(|_| self.statement(depth).or_else("")).collect())
    }

    fn statement(&mut self, depth: u32) -> Text {
        let Some(inner) = depth.checked_sub(1).filter(|_| self.can_afford(20)) else { return self.simple_statement() };
        match self.below(20) {
            0..2 => text!("if (@) «@»", self.value(Boolean, 2), self.block(2, inner)),
            2 => text!("if (@) «@» else «@»", self.value(Boolean, 2), self.block(2, inner), self.block(2, inner)),
            3..7 => self.counted_loop(|this| this.block(3, inner)),
            7..9 => self.counted_loop(Self::elementwise),
            9 => {
                let lock = self.object(0);
                text!("synchronized (@) «@»", lock, self.block(2, inner))
            }
            10..12 => {
                let (class, name) = (self.word(EXCEPTIONS), self.fresh_name("e"));
                let (body, handler) = (self.block(3, inner), self.block(1, 0));
                let last = if self.one_in(3) { text!("finally «@»", self.block(1, 0)) } else { "".into() };
                text!("try «@» catch ({class} {name}) «see({name});\n@»@", body, handler, last)
            }
            12 => self.switch(inner),
            _ => self.simple_statement(),
        }
    }

    fn counted_loop(&mut self, body: impl FnOnce(&mut Self) -> Text) -> Text {
        let (header, count) = self.pick(&LOOPS);
        if !self.can_afford(8 * count) {
            return self.simple_statement();
        }
        let counter = self.fresh_name("i");
        let header = header.replace('#', &counter);
        // The huge counters are no use as indices.
        let index = if header.contains("21474") { format!("({counter} & 15)") } else { counter.clone() };
        text!("L{counter}: for ({header}) «@»", self.in_loop((counter.clone(), index), count, body))
    }

    /// What a vector unit could do, or nearly.
    fn elementwise(&mut self) -> Text {
        let (ty, index) = (self.numeric_type(), self.counter().expect("this is a loop's body"));
        let (name, letter) = (ty.name(), ty.letter());
        let operand = |this: &mut Self| match this.below(5) {
            0 => this.constant(ty),
            1 => text!("v{letter}1"),
            _ => format!("{}[{index}{}]", this.array(ty), this.pick(&["", "", "", " + 1", " + 2"])).into(),
        };
        let operator = self.word(if ty.is_integer() { "+ - * & | ^ << >>" } else { "+ - * /" });
        let (left, right) = (operand(self), operand(self));
        self.spend(4);
        match self.below(4) {
            0 => text!("v{letter}0 += @ {operator} @;\n", left, right),
            _ => text!("@[{index}] = ({name}) (@ {operator} @);\n", self.array(ty), left, right),
        }
    }

    fn switch(&mut self, depth: u32) -> Text {
        let (selector, spread) = (self.value(Int, 1), self.pick(&[1, 1, 1, 9]));
        let cases = (0..2 + self.below(6)).map(|case| {
            let (key, end) = (case * spread, if self.one_in(4) { "" } else { "break;\n" });
            text!("case {key}:\n@{end}", self.block(1, depth.min(1)))
        });
        let cases = Text::Joined(cases.collect());
        text!("switch (@ % (8 * {spread})) «@default:\n@»", selector, cases, self.block(1, 0))
    }

    fn simple_statement(&mut self) -> Text {
        let ty = self.any_type();
        match self.below(32) {
            0..2 => text!("see(@);\n", self.value(ty, 2)),
            2..4 => text!("vI0 += @;\n", self.call(1)),
            4..6 => self.jump(),
            6 => {
                let target = self.word("other other escaped local.next other.next objects[phase&3]");
                text!("{target} = @;\n", self.object(1))
            }
            7 => text!("boxed = @;\n", self.value(Int, 1)),
            8 => text!("pair = new Pair(@, @);\n", self.value(Int, 1), self.value(Type::Long, 1)),
            9 => {
                let name = self.fresh_name("t");
                let start = text!("Base {name} = new Base(@);\n", self.value(Int, 1));
                text!(
                    "«@synchronized ({name}) «{name}.fD = vD0;\n@vI1 += {name}.bump();\n»see({name}.fI + {name}.fD);\n»",
                    start,
                    self.block(1, 0)
                )
            }
            10 => self.bulk_operation(ty),
            11..20 if ty != Boolean => {
                let operator = self.word(if ty.is_integer() { "+= += -= *= ^= |= &= <<= >>>=" } else { "+= -= *= /=" });
                text!("@ {operator} @;\n", self.place(ty, 1), self.value(ty, 2))
            }
            20 if ty != Boolean => text!("@++;\n", self.place(ty, 1)),
            _ => text!("@ = @;\n", self.place(ty, 1), self.value(ty, 3)),
        }
    }

    fn bulk_operation(&mut self, ty: Type) -> Text {
        let (from, to) = (self.array(ty), self.array(ty));
        self.spend(10);
        match self.below(4) {
            0 => text!("Arrays.fill({to}, 3, 9 + phase, @);\n", self.value(ty, 1)),
            1 => text!("{to} = {from}.clone();\n"),
            _ => {
                let length = self.word("0 1 2 3 8 9 phase");
                text!("System.arraycopy({from}, @, {to}, @, {length});\n", self.index(0), self.index(0))
            }
        }
    }

    fn jump(&mut self) -> Text {
        let jump = match (self.loop_label(), self.below(6)) {
            (Some(label), 0..2) => text!("break {label}"),
            (Some(label), 2..4) => text!("continue {label}"),
            (_, 4) => return text!("if (phase > 2 && @) throw new IllegalStateException();\n", self.value(Boolean, 1)),
            _ => return text!("if (phase > 1 && @) return @;\n", self.value(Boolean, 1), self.value(Int, 1)),
        };
        text!("if (@) @;\n", self.value(Boolean, 2), jump)
    }
}
