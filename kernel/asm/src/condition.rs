//! Conditions on the flags.

/// In the order of their encoding. Below and above compare unsigned; less and greater compare signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cond {
    O,
    No,
    B,
    Ae,
    E,
    Ne,
    Be,
    A,
    S,
    Ns,
    P,
    Np,
    L,
    Ge,
    Le,
    G,
}

use Cond::*;

impl Cond {
    pub const ALL: [Self; 16] = [O, No, B, Ae, E, Ne, Be, A, S, Ns, P, Np, L, Ge, Le, G];

    /// Holds exactly when `self` does not.
    pub const fn negate(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// Holds after `cmp b, a` exactly when `self` holds after `cmp a, b`. Parity stands for "unordered".
    pub const fn swap(self) -> Self {
        match self {
            B => A,
            A => B,
            Be => Ae,
            Ae => Be,
            L => G,
            G => L,
            Le => Ge,
            Ge => Le,
            E | Ne | P | Np => self,
            O | No | S | Ns => panic!("overflow and sign have no swapped condition"),
        }
    }
}
