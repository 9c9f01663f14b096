//! A whole program from a seed. `Program.java.in` has the parts that are always the same.
//!
//! A program prints one digest of all that it has computed, which the language defines to the bit. It ends, because
//! every loop is bounded and a method calls only earlier ones; and soon, because each method has a budget.

use crate::{
    expressions::Type,
    text::{Text, text},
};

const TEMPLATE: &str = include_str!("Program.java.in");
/// About how many operations one call of a method may take.
const BUDGET: u32 = 700;

/// What may happen as a phase begins.
const CHANGES: [&str; 12] = [
    "objects[phase & 3] = new Left(phase)",
    "objects[1] = new Right(phase)",
    "objects[2] = Late.make(phase)",
    "objects[3] = null",
    "escaped = new Left(-1)",
    "operator = (x, y) -> x * y + phase",
    "operator = Math::floorDiv",
    "aI = Arrays.copyOf(aI, 33)",
    "aI = Arrays.copyOf(aI, 70)",
    "aD = Arrays.copyOf(aD, 20)",
    "aS = null",
    "objects = new Left[] {new Left(1), new Left(2), new Left(3), new Left(4)}",
];

pub struct Generator {
    random: fastrand::Rng,
    /// For each loop around this point: its counter, and an index that follows that.
    loops: Vec<(String, String)>,
    /// How often this point runs in one call, and what the method has cost so far.
    repeats: u32,
    cost: u32,
    /// Of the methods that are done.
    costs: Vec<u32>,
    names: u32,
}

pub fn class_name(seed: u64) -> String {
    format!("Seed{seed}")
}

pub fn generate(seed: u64) -> Text {
    let random = fastrand::Rng::with_seed(seed);
    let mut this = Generator { random, loops: Vec::new(), repeats: 1, cost: 0, costs: Vec::new(), names: 0 };
    let count = 2 + this.below(4);
    let methods = Text::Joined((0..count).map(|_| this.method()).collect());
    let changes = (0..this.below(5)).map(|_| {
        let (phase, change) = (1 + this.below(5), this.pick(&CHANGES));
        Text::from(format!("if (phase == {phase}) {change};\n")).or_else("")
    });
    let changes = Text::Joined(changes.collect());
    let calls = (0..count).map(|method| {
        let arguments = "round, sJ + round, round * 0.25, objects[round & 1], aI";
        text!("try «see(m{method}({arguments}));\n» catch (RuntimeException e) «see(e);\n»").or_else("")
    });
    let template = TEMPLATE.replace("$NAME", &class_name(seed));
    let template = ["$METHODS", "$CHANGES", "$CALLS"].iter().fold(template, |text, hole| text.replace(hole, "@"));
    Text::fill(&template, vec![methods, changes, Text::Joined(calls.collect())])
}

impl Generator {
    fn method(&mut self) -> Text {
        self.cost = 0;
        let (number, modifier) = (self.costs.len(), if self.one_in(8) { "synchronized " } else { "" });
        let variables =
            || Type::ALL.into_iter().flat_map(|ty| [0, 1].map(|copy| (ty, format!("v{}{copy}", ty.letter()))));
        let locals = variables().filter(|(_, name)| !["vI0", "vJ0", "vD0"].contains(&&**name));
        let locals =
            Text::Joined(locals.map(|(ty, name)| text!("@ {name} = @;\n", ty.name(), self.constant(ty))).collect());
        let size = self.pick(&[1, 3, 6, 10]);
        let body = self.block(size, 3);
        // What is not seen here is dead at the end, which is as much of a test.
        let seen = variables().filter(|_| !self.one_in(3)).map(|(_, name)| text!("see({name});").or_else(""));
        let seen = Text::Joined(seen.collect());
        let last = self.pick(&["", "see(local);", "see(local.fI + other.fJ);", "escaped = local;"]);
        self.costs.push(self.cost + 30);
        text!(
            "static {modifier}int m{number}(int vI0, long vJ0, double vD0, Base given, int[] ints) «@\
             Base local = new Base(vI0), other = given;\nint[] small = new int[2];\nInteger boxed = vI0;\n\
             Pair pair = new Pair(vI0, vJ0);\n@@{last}\nreturn vI0 + small[0] + boxed + pair.first();\n»\n",
            locals,
            body,
            seen
        )
    }

    pub fn below(&mut self, bound: u32) -> u32 {
        self.random.u32(..bound)
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.below(odds) == 0
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    pub fn word(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split_whitespace().collect::<Vec<_>>())
    }

    pub fn fresh_name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    pub fn spend(&mut self, operations: u32) {
        self.cost += operations * self.repeats;
    }

    pub fn can_afford(&self, operations: u32) -> bool {
        self.cost + operations * self.repeats <= BUDGET
    }

    pub fn affordable_method(&mut self) -> Option<usize> {
        let method = self.random.choice(0..self.costs.len()).filter(|&method| self.can_afford(self.costs[method]))?;
        self.spend(self.costs[method]);
        Some(method)
    }

    pub fn in_loop(&mut self, counter: (String, String), count: u32, body: impl FnOnce(&mut Self) -> Text) -> Text {
        self.loops.push(counter);
        self.repeats *= count;
        let body = body(self);
        self.repeats /= count;
        self.loops.pop();
        body
    }

    /// Mostly the innermost loop's.
    fn some_loop(&mut self) -> Option<(String, String)> {
        if self.one_in(4) { self.random.choice(&self.loops) } else { self.loops.last() }.cloned()
    }

    pub fn counter(&mut self) -> Option<String> {
        self.some_loop().map(|(_, index)| index)
    }

    pub fn loop_label(&mut self) -> Option<String> {
        self.some_loop().map(|(counter, _)| format!("L{counter}"))
    }
}
