//! Finding the virtio serial device: on q35's PCI bus, or else in one of microvm's slots.

use crate::memory;
use core::ptr::NonNull;
use virtio_drivers::{
    BufferDirection, Hal,
    transport::{
        DeviceType, SomeTransport, Transport,
        mmio::MmioTransport,
        pci::{
            PciTransport,
            bus::{Command, ConfigurationAccess, DeviceFunction, PciRoot},
            virtio_device_type,
        },
    },
};
use x86_64::{PhysAddr, instructions::port::Port};

const MMIO_BASE: u64 = 0xfeb0_0000;
const MMIO_SLOT_SIZE: usize = 0x200;
const MMIO_SLOTS: u8 = 8;
const MMIO_FIRST_LINE: u8 = 5;
const PCI_INTERRUPT_LINE: u8 = 0x3c;

/// Returns the device and its interrupt line.
pub fn find() -> (SomeTransport<'static>, u8) {
    on_pci().or_else(on_mmio).expect("the machine has no virtio serial device")
}

fn on_pci() -> Option<(SomeTransport<'static>, u8)> {
    let host_bridge = DeviceFunction { bus: 0, device: 0, function: 0 };
    if PciPorts.read_word(host_bridge, 0) == u32::MAX {
        return None;
    }
    let mut root = PciRoot::new(PciPorts);
    let (device, _) = root.enumerate_bus(0).find(|(_, info)| virtio_device_type(info) == Some(DeviceType::Console))?;
    root.set_command(device, Command::MEMORY_SPACE | Command::BUS_MASTER);
    // SAFETY: this runs once, and nothing else drives the device.
    let transport =
        unsafe { PciTransport::new::<DirectMap, _>(&mut root, device) }.expect("the virtio device is unusable");
    Some((transport.into(), PciPorts.read_word(device, PCI_INTERRUPT_LINE) as u8))
}

fn on_mmio() -> Option<(SomeTransport<'static>, u8)> {
    (0..MMIO_SLOTS).rev().find_map(|slot| {
        let registers = PhysAddr::new(MMIO_BASE) + u64::from(slot) * MMIO_SLOT_SIZE as u64;
        let header = memory::lock().map_device(registers, MMIO_SLOT_SIZE).cast();
        // SAFETY: microvm has a transport's registers in each slot, and nothing else uses them.
        let transport = unsafe { MmioTransport::new(header, MMIO_SLOT_SIZE) }.ok()?;
        (transport.device_type() == DeviceType::Console).then(|| (transport.into(), MMIO_FIRST_LINE + slot))
    })
}

/// Configuration space through the two I/O ports. Only the first thread uses it, once.
struct PciPorts;

impl PciPorts {
    fn select(device: DeviceFunction, register: u8) -> Port<u32> {
        let address = u32::from_be_bytes([0x80, device.bus, device.device << 3 | device.function, register]);
        // SAFETY: choosing a register has no other effect.
        unsafe { Port::new(0xcf8).write(address) };
        Port::new(0xcfc)
    }
}

impl ConfigurationAccess for PciPorts {
    fn read_word(&self, device: DeviceFunction, register: u8) -> u32 {
        // SAFETY: reading configuration space has no effect.
        unsafe { Self::select(device, register).read() }
    }

    fn write_word(&mut self, device: DeviceFunction, register: u8, data: u32) {
        // SAFETY: the driver writes only to the device that it owns.
        unsafe { Self::select(device, register).write(data) }
    }

    unsafe fn unsafe_clone(&self) -> Self {
        Self
    }
}

/// Every buffer that the device sees is from `dma_alloc`, and so in the direct map.
pub struct DirectMap;

// SAFETY: fresh frames are zero, contiguous and unshared, and the direct map has them.
unsafe impl Hal for DirectMap {
    fn dma_alloc(pages: usize, _: BufferDirection, _: bool) -> (u64, NonNull<u8>) {
        let first = memory::lock().frames.take_fresh(pages).expect("no memory for the host channel").start_address();
        (first.as_u64(), memory::direct(first))
    }

    unsafe fn dma_dealloc(_: u64, _: NonNull<u8>, _: usize, _: bool) -> i32 {
        unreachable!("the queues last as long as the machine")
    }

    unsafe fn mmio_phys_to_virt(registers: u64, size: usize) -> NonNull<u8> {
        memory::lock().map_device(PhysAddr::new(registers), size)
    }

    unsafe fn share(buffer: NonNull<[u8]>, _: BufferDirection, _: bool) -> u64 {
        memory::physical(buffer.cast()).as_u64()
    }

    unsafe fn unshare(_: u64, _: NonNull<[u8]>, _: BufferDirection, _: bool) {}
}
