//! What the CPU can do, and the x87, SSE and AVX registers.
//!
//! The kernel's Rust is soft-float and leaves those registers alone, and generated code expects a call to clobber
//! them. So they are saved only where a thread loses its CPU without having made a call.

use core::{arch::asm, mem::MaybeUninit};
use hotplate_platform::CpuFeatures;
use raw_cpuid::{CpuId, Hypervisor};
use x86_64::registers::{
    control::{Cr4, Cr4Flags},
    mxcsr::MxCsr,
    xcontrol::{XCr0, XCr0Flags},
};

pub struct Features {
    pub for_generated_code: CpuFeatures,
    pub is_virtual: bool,
    has_avx: bool,
}

const WITH_AVX: XCr0Flags = XCr0Flags::X87.union(XCr0Flags::SSE).union(XCr0Flags::AVX);

pub fn get() -> &'static Features {
    static FEATURES: spin::Once<Features> = spin::Once::new();
    FEATURES.call_once(|| {
        let cpuid = CpuId::new();
        let basic = cpuid.get_feature_info().expect("the CPU lists no features");
        let extended = cpuid.get_extended_feature_info();
        let has_avx = basic.has_xsave() && basic.has_avx();
        Features {
            for_generated_code: CpuFeatures {
                sse4_2: basic.has_sse42(),
                popcnt: basic.has_popcnt(),
                lzcnt: cpuid.get_extended_processor_and_feature_identifiers().is_some_and(|more| more.has_lzcnt()),
                bmi: has_avx && extended.as_ref().is_some_and(|more| more.has_bmi1() && more.has_bmi2()),
                avx2: has_avx && extended.as_ref().is_some_and(|more| more.has_avx2()),
                fma: has_avx && basic.has_fma(),
                is_emulated: cpuid.get_hypervisor_info().is_some_and(|info| info.identify() == Hypervisor::QEMU),
            },
            is_virtual: basic.has_hypervisor(),
            has_avx,
        }
    })
}

/// Lets this CPU run vector instructions, rounding as Java does whatever the firmware has left.
pub(super) fn enable() {
    // SAFETY: the flags only allow more instructions, and CPUID has confirmed those that need it.
    unsafe {
        Cr4::update(|flags| flags.insert(Cr4Flags::OSFXSR | Cr4Flags::OSXMMEXCPT_ENABLE));
        if get().has_avx {
            Cr4::update(|flags| flags.insert(Cr4Flags::OSXSAVE));
            XCr0::write(WITH_AVX);
        }
        asm!("fninit", "ldmxcsr [{}]", in(reg) &MxCsr::default(), options(readonly, nostack));
    }
}

/// The standard XSAVE layout, as far as AVX.
#[repr(C, align(64))]
pub struct VectorState {
    x87_and_sse: MaybeUninit<[u8; 512]>,
    header: [u64; 8],
    avx: MaybeUninit<[u8; 256]>,
}

impl VectorState {
    /// Runs `action`, during which other threads may use this CPU's vector registers.
    pub fn preserved(action: impl FnOnce()) {
        let mut state = Self { x87_and_sse: MaybeUninit::uninit(), header: [0; 8], avx: MaybeUninit::uninit() };
        let (area, parts) = (&raw mut state, WITH_AVX.bits());
        // SAFETY: the area is aligned, has room for the enabled parts, and is restored as it was saved.
        unsafe {
            if get().has_avx {
                asm!("xsave64 [{}]", in(reg) area, in("rax") parts, in("rdx") 0, options(nostack));
                action();
                asm!("xrstor64 [{}]", in(reg) area, in("rax") parts, in("rdx") 0, options(nostack));
            } else {
                asm!("fxsave64 [{}]", in(reg) area, options(nostack));
                action();
                asm!("fxrstor64 [{}]", in(reg) area, options(nostack));
            }
        }
    }
}

pub fn is_tcg() -> bool {
    get().for_generated_code.is_emulated
}
