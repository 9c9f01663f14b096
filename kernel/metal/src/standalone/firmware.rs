//! What ACPI's tables say: how many CPUs there are, where its timer is, and how to power off.

use crate::{crash, memory};
use acpi::{
    AcpiHandler, AcpiTables, PhysicalMapping,
    fadt::Fadt,
    madt::{Madt, MadtEntry},
};
use core::{ptr::NonNull, slice};
use hotplate_protocol::channel::MAX_CPUS;
use x86_64::{PhysAddr, instructions::port::Port};

const CPU_IS_ENABLED: u32 = 1;
const SLEEP_TYPE_SHIFT: u16 = 10;
const SLEEP_NOW: u16 = 1 << 13;

pub struct Firmware {
    pub cpus: u32,
    /// The ports of the timer and of the power control.
    pub timer: u16,
    control: u16,
    soft_off: u16,
}

#[derive(Clone)]
struct Mapper;

fn map(address: usize, size: usize) -> NonNull<u8> {
    let address = PhysAddr::new(address as u64);
    // The loader's copy of the root pointer is in the kernel, which is mapped where it lies.
    match NonNull::new(address.as_u64() as *mut u8).filter(|copy| memory::kernel().contains(&copy.addr().get())) {
        Some(copy) => copy,
        None => memory::lock().map_device(address, size),
    }
}

impl AcpiHandler for Mapper {
    unsafe fn map_physical_region<T>(&self, address: usize, size: usize) -> PhysicalMapping<Self, T> {
        // SAFETY: the bytes have just been mapped, for good.
        unsafe { PhysicalMapping::new(address, map(address, size).cast(), size, size, Self) }
    }

    fn unmap_physical_region<T>(_: &PhysicalMapping<Self, T>) {}
}

/// The first element of the package `\_S5`. It is a constant in every known firmware, which spares an interpreter.
fn soft_off_type(code: &[u8]) -> Option<u16> {
    const BYTE_PREFIX: u8 = 0x0a;
    let start = code.windows(5).position(|bytes| bytes == b"_S5_\x12")? + 5;
    let after_length = start + 1 + usize::from(code.get(start)? >> 6);
    match *code.get(after_length..)? {
        [_count, BYTE_PREFIX, value, ..] | [_count, value, ..] => Some(value.into()),
        _ => None,
    }
}

impl Firmware {
    pub fn read(rsdp: u64) -> Self {
        Self::try_read(rsdp).expect("the firmware's ACPI tables lack the CPUs, the timer or the way to power off")
    }

    fn try_read(rsdp: u64) -> Option<Self> {
        // SAFETY: the loader has the address from the firmware.
        let tables = unsafe { AcpiTables::from_rsdp(Mapper, rsdp as usize) }.ok()?;
        let (madt, fadt, dsdt) =
            (tables.find_table::<Madt>().ok()?, tables.find_table::<Fadt>().ok()?, tables.dsdt().ok()?);
        let exists = |id: &u8| {
            let is_this = |entry| matches!(entry, MadtEntry::LocalApic(cpu) if cpu.apic_id == *id && cpu.flags & CPU_IS_ENABLED != 0);
            madt.get().entries().any(is_this)
        };
        // SAFETY: the table is mapped for good, and nothing writes it.
        let code =
            unsafe { slice::from_raw_parts(map(dsdt.address, dsdt.length as usize).as_ptr(), dsdt.length as usize) };
        Some(Self {
            // A CPU's index is its APIC ID, so those after a gap stay halted.
            cpus: (0..MAX_CPUS as u8).take_while(exists).count() as u32,
            timer: fadt.pm_timer_block().ok()??.address as u16,
            control: fadt.pm1a_control_block().ok()?.address as u16,
            soft_off: soft_off_type(code)?,
        })
    }

    pub fn power_off(&self) -> ! {
        // SAFETY: the firmware has named the port for this.
        unsafe { Port::new(self.control).write(self.soft_off << SLEEP_TYPE_SHIFT | SLEEP_NOW) };
        crash::halt()
    }
}
