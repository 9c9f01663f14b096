// options: -Xmx64m -Dcolour=green

import java.lang.management.*;
import java.util.Arrays;
import java.util.concurrent.locks.ReentrantLock;

/** The management beans follow what the program does. */
public class Management {
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static byte[] kept;

    static class Late {}

    static void show(String label, Object... values) {
        System.out.println(label + ": " + Arrays.toString(values));
    }

    static void runtime() {
        RuntimeMXBean runtime = ManagementFactory.getRuntimeMXBean();
        show("arguments", runtime.getInputArguments().containsAll(Arrays.asList("-Xmx64m", "-Dcolour=green")));
        long now = runtime.getStartTime() + runtime.getUptime();
        show("clock", runtime.getUptime() > 0, Math.abs(now - System.currentTimeMillis()) < 30_000);
        show("process", runtime.getPid() == ProcessHandle.current().pid());
        var system = (com.sun.management.UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        show("system", system.getName(), system.getAvailableProcessors() == Runtime.getRuntime().availableProcessors(),
                system.getFreeMemorySize() > 0, system.getFreeMemorySize() < system.getTotalMemorySize(),
                system.getOpenFileDescriptorCount() >= 3);
        ClassLoadingMXBean classes = ManagementFactory.getClassLoadingMXBean();
        int loaded = classes.getLoadedClassCount();
        new Late();
        show("classes", loaded > 300, classes.getLoadedClassCount() > loaded);
        CompilationMXBean compiler = ManagementFactory.getCompilationMXBean();
        show("compiler", (compiler == null) == System.getProperty("java.vm.info").contains("interpreted"),
                compiler == null || compiler.getTotalCompilationTime() >= 0);
    }

    static void memory() {
        MemoryMXBean memory = ManagementFactory.getMemoryMXBean();
        GarbageCollectorMXBean full = ManagementFactory.getGarbageCollectorMXBeans().get(1);
        long count = full.getCollectionCount();
        kept = new byte[20 << 20];
        memory.gc();
        show("collected", full.getCollectionCount() > count, memory.getHeapMemoryUsage().getUsed() > 20 << 20);
        kept = null;
        memory.gc();
        show("freed", memory.getHeapMemoryUsage().getUsed() < 20 << 20, memory.getNonHeapMemoryUsage().getUsed() > 0);
        var last = ((com.sun.management.GarbageCollectorMXBean) full).getLastGcInfo();
        show("last", last.getId() == full.getCollectionCount(), last.getMemoryUsageBeforeGc().get("Tenured Gen").getUsed() > 20 << 20,
                last.getMemoryUsageAfterGc().get("Tenured Gen").getUsed() < 20 << 20);
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            show(collector.getName(), (Object[]) collector.getMemoryPoolNames());
        }
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            if (pool.getType() == MemoryType.HEAP && pool.getName().equals("Tenured Gen")) {
                show("old", pool.getPeakUsage().getUsed() > 20 << 20, pool.getCollectionUsage().getUsed() < 20 << 20,
                        pool.getUsage().getUsed() > 0, pool.getMemoryManagerNames()[0]);
            }
        }
    }

    static void describe(long id) {
        ThreadInfo info = THREADS.getThreadInfo(new long[] {id}, true, true)[0];
        show(info.getThreadName(), info.getThreadState(), info.getLockInfo().getClassName(), info.getLockOwnerName(),
                info.getLockedSynchronizers().length, info.getBlockedCount() + info.getWaitedCount() > 0);
        for (MonitorInfo monitor : info.getLockedMonitors()) {
            show("  holds", monitor.getClassName(), monitor.getLockedStackFrame().getMethodName());
        }
    }

    static void threads() throws InterruptedException {
        Object monitor = new StringBuilder();
        ReentrantLock lock = new ReentrantLock();
        Thread second = new Thread("second") {
            @Override
            public void run() {
                lock.lock();
                synchronized (monitor) {}
            }
        };
        Thread first = new Thread("first") {
            @Override
            public void run() {
                synchronized (monitor) {
                    second.start();
                    while (!lock.isLocked()) {
                        Thread.yield();
                    }
                    lock.lock();
                }
            }
        };
        int live = THREADS.getThreadCount();
        int daemons = THREADS.getDaemonThreadCount();
        long started = THREADS.getTotalStartedThreadCount();
        show("before", THREADS.findDeadlockedThreads(), live == THREADS.getAllThreadIds().length, live - daemons);
        first.setDaemon(true);
        second.setDaemon(true);
        first.start();
        while (THREADS.findDeadlockedThreads() == null) {
            Thread.sleep(5);
        }
        show("after", THREADS.getThreadCount() - live, THREADS.getDaemonThreadCount() - daemons,
                THREADS.getTotalStartedThreadCount() - started, THREADS.getPeakThreadCount() >= live + 2);
        show("deadlock", THREADS.findDeadlockedThreads().length, THREADS.findMonitorDeadlockedThreads());
        describe(first.getId());
        describe(second.getId());
        show("depth", THREADS.getThreadInfo(first.getId(), 1).getStackTrace().length, THREADS.getThreadInfo(1 << 30));
    }

    static void usage() throws InterruptedException {
        var threads = (com.sun.management.ThreadMXBean) THREADS;
        long id = Thread.currentThread().getId();
        long bytes = threads.getCurrentThreadAllocatedBytes();
        kept = new byte[1000];
        System.gc();
        kept = new byte[3 << 20];
        show("allocated", (threads.getThreadAllocatedBytes(id) - bytes) / (1 << 20), threads.getThreadAllocatedBytes(1 << 30));
        long time = threads.getCurrentThreadCpuTime();
        while (threads.getThreadCpuTime(id) == time) {}
        var system = (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();
        show("cpu time", time > 0, threads.getThreadCpuTime(1 << 30), system.getProcessCpuTime() > time / 2);
        long unmonitored = threads.getThreadInfo(id).getWaitedTime();
        threads.setThreadContentionMonitoringEnabled(true);
        Thread.sleep(5);
        show("waited", unmonitored, threads.getThreadInfo(id).getWaitedTime() >= 4);
        threads.setThreadCpuTimeEnabled(false);
        show("turned off", threads.getCurrentThreadCpuTime());
    }

    public static void main(String[] args) throws InterruptedException {
        runtime();
        memory();
        threads();
        usage();
    }
}
