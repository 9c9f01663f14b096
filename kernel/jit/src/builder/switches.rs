//! Switches become a tree of comparisons that is balanced by the profile, with jump tables for dense stretches.

use super::branches::MATURE_COUNT;
use super::parser::Parser;
use super::{Flow, Stop};
use crate::TrapReason;
use crate::ir::{Binary, Cond, JumpTable, Node, Op, Probability, Test, Ty, Value};
use alloc::vec::Vec;
use hotplate_classfile::{Bci, Switch};

/// An indirect jump costs about as much as three comparisons.
const MIN_TABLE_CASES: usize = 8;
/// An emulator looks its target up, as it does for any jump to another page. So comparisons win in a small method.
const MIN_EMULATED_TABLE_CASES: usize = 100;
const SMALL_METHOD_SIZE: usize = 1500;
const MAX_TABLE_ENTRIES_PER_CASE: i64 = 8;

/// The keys from `low` up to the next case's.
#[derive(Clone, Copy)]
struct Case {
    low: i64,
    /// None for a trap.
    target: Option<Bci>,
    weight: u64,
}

fn total(cases: &[Case]) -> u64 {
    cases.iter().map(|case| case.weight).sum()
}

/// Joins neighbours that go to the same place.
fn coalesce(cases: &mut Vec<Case>) {
    cases.dedup_by(|next, previous| {
        previous.weight += if next.target == previous.target { next.weight } else { 0 };
        next.target == previous.target
    });
}

impl Parser<'_, '_> {
    pub(super) fn switch(&mut self, switch: Switch) -> Flow {
        let key = self.pop();
        if let Some(key) = self.graph.bits(key) {
            let case = switch.cases().find(|&(other, _)| i64::from(other) == key);
            return self.goto(case.map_or(switch.default, |(_, target)| target));
        }
        let cases = self.cases(switch);
        self.choose(key, &cases)
    }

    fn cases(&self, switch: Switch) -> Vec<Case> {
        let length = switch.cases().len();
        let counts = self.vm.switch_profile(self.method, self.bci).unwrap_or_default();
        let seen: u64 = counts.iter().map(|&count| u64::from(count)).sum();
        let prunes = seen >= MATURE_COUNT && self.may_speculate(TrapReason::Unreached);
        let count = |index: usize| match seen {
            0 => self.frame.count / (length as u64 + 1),
            _ => u64::from(counts[index]) << 8,
        };
        // A target that some key has reached is compiled anyway.
        let targets = switch.cases().map(|(_, target)| target).chain([switch.default]);
        let mut reached: Vec<_> = targets.enumerate().filter(|&(at, _)| count(at) > 0).map(|(_, bci)| bci).collect();
        reached.sort_unstable();
        let case = |low, target, weight: u64| Case {
            low,
            target: (!prunes || reached.binary_search(&target).is_ok()).then_some(target),
            weight: weight + 1,
        };
        let (mut cases, mut gaps, mut next) = (Vec::with_capacity(length + 2), Vec::new(), i64::from(i32::MIN));
        let keys = switch.cases().map(|(key, target)| (i64::from(key), Some(target)));
        for (index, (key, target)) in keys.chain([(i64::from(i32::MAX) + 1, None)]).enumerate() {
            if next < key {
                gaps.push(cases.len());
                cases.push(case(next, switch.default, 0));
            }
            cases.extend(target.map(|target| case(key, target, count(index))));
            next = key + 1;
        }
        gaps.iter().for_each(|&gap| cases[gap].weight += count(length) / gaps.len() as u64);
        coalesce(&mut cases);
        cases
    }

    /// The key is known to belong to one of the cases.
    fn choose(&mut self, key: Value, cases: &[Case]) -> Flow {
        if let [case] = cases {
            return self.take_case(*case);
        }
        let weight = total(cases);
        let is_dominant = |&at: &usize| cases[at].weight * 2 > weight || cases.len() == 3;
        if let Some(index) = (1..cases.len() - 1).filter(is_dominant).find(|&at| cases[at + 1].low == cases[at].low + 1)
        {
            let (case, mut rest) = (cases[index], cases.to_vec());
            rest.remove(index);
            coalesce(&mut rest);
            return self.choose_by(Cond::Eq, key, case.low, &[case], &rest);
        }
        let inner = &cases[1..cases.len() - 1];
        let (low, end) = (cases[1].low, cases[cases.len() - 1].low);
        let prefers_comparisons = self.task.features.is_emulated && self.code.bytes.len() <= SMALL_METHOD_SIZE;
        let min_cases = if prefers_comparisons { MIN_EMULATED_TABLE_CASES } else { MIN_TABLE_CASES };
        if inner.len() >= min_cases && end - low <= MAX_TABLE_ENTRIES_PER_CASE * inner.len() as i64 {
            let index = self.binary_with(Binary::Sub, key, low as i32);
            let is_outside = Test::new(Cond::AboveEq, index, self.graph.int((end - low) as i32));
            let mut outside = alloc::vec![cases[0], cases[cases.len() - 1]];
            coalesce(&mut outside);
            self.when(is_outside, Probability::of(total(&outside), total(inner)), |parser| {
                parser.choose(key, &outside)
            })?;
            return self.jump_table(index, &cases[1..]);
        }
        let mut below = 0;
        let middle = cases.iter().position(|case| {
            below += case.weight;
            below * 2 - case.weight > weight
        });
        let (lower, upper) = cases.split_at(middle.unwrap_or(cases.len()).clamp(1, cases.len() - 1));
        self.choose_by(Cond::Lt, key, upper[0].low, lower, upper)
    }

    fn choose_by(&mut self, cond: Cond, key: Value, bound: i64, holds: &[Case], fails: &[Case]) -> Flow {
        let test = Test::new(cond, key, self.graph.int(bound as i32));
        self.when(test, Probability::of(total(holds), total(fails)), |parser| parser.choose(key, holds))?;
        self.choose(key, fails)
    }

    /// The last case only marks the table's end.
    fn jump_table(&mut self, index: Value, cases: &[Case]) -> Flow {
        let (mut distinct, mut entries) = (Vec::<Case>::new(), Vec::new());
        for pair in cases.windows(2) {
            let at = distinct.iter().position(|case| case.target == pair[0].target).unwrap_or_else(|| {
                distinct.push(Case { weight: 0, ..pair[0] });
                distinct.len() - 1
            });
            distinct[at].weight += pair[0].weight;
            entries.extend((pair[0].low..pair[1].low).map(|_| at as u16));
        }
        let weight = total(&distinct);
        let probabilities = distinct.iter().map(|case| Probability::share(case.weight, weight)).collect();
        let table = self.graph.jump_tables.push(JumpTable { entries, probabilities });
        self.append(Node::new(Op::Switch(table), Ty::Void, &[index]));
        for case in distinct {
            let block = self.builder.graph.new_successor(self.block);
            self.aside(block, |parser| parser.take_case(case))?;
        }
        Err(Stop::PathEnded)
    }

    fn take_case(&mut self, case: Case) -> Flow {
        let Some(target) = case.target else { return self.trap(TrapReason::Unreached) };
        self.frame.count = case.weight & !0xff;
        self.goto(target)
    }
}
