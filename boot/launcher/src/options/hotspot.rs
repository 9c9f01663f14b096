//! HotSpot's options that are not Hotplate's own. A command line that was written for `java` should run, and say what
//! it does not get.

use hotplate_protocol::Flags;

/// Other spellings of options that Hotplate has. One that takes a value ends where that begins.
const ALIASES: [(&str, &str); 12] = [
    ("-Xbatch", "-XX:-BackgroundCompilation"),
    ("-Xmn", "-XX:MaxNewSize="),
    ("-XX:MaxHeapSize=", "-Xmx"),
    ("-XX:InitialHeapSize=", "-Xms"),
    ("-XX:+PrintCompilation", "-Xlog:jit"),
    ("-XX:+PrintGC", "-Xlog:gc"),
    ("-XX:+PrintGCDetails", "-Xlog:gc"),
    ("-Xlog:gc*", "-Xlog:gc"),
    ("-verbose:gc", "-Xlog:gc"),
    ("-verbose:class", "-Xlog:class"),
    ("-verbose", "-Xlog:class"),
    ("-mx", "-Xmx"),
];

/// Up to any colon.
const IDLE_OPTIONS: &str =
    "-client -server -noverify -Xverify -Xrs -Xnoclassgc -Xcheck -Xdebug -Xdiag -Xloggc -Xfuture";

/// They tune or watch parts of HotSpot that Hotplate does not have, or has in one form only.
const IDLE_FLAGS: &str = "\
    UseSerialGC UseParallelGC UseG1GC UseZGC UseShenandoahGC UseEpsilonGC ParallelGCThreads ConcGCThreads \
    MaxGCPauseMillis GCTimeRatio G1HeapRegionSize G1ReservePercent InitiatingHeapOccupancyPercent NewSize NewRatio \
    SurvivorRatio MaxTenuringThreshold MinHeapFreeRatio MaxHeapFreeRatio MinHeapSize MaxRAM MaxRAMPercentage \
    MinRAMPercentage InitialRAMPercentage UseAdaptiveSizePolicy ParallelRefProcEnabled SoftRefLRUPolicyMSPerMB \
    DisableExplicitGC ExplicitGCInvokesConcurrent UseStringDeduplication AlwaysPreTouch UseLargePages \
    UseTransparentHugePages UseNUMA UseTLAB UseCompressedOops UseCompressedClassPointers MetaspaceSize \
    CompressedClassSpaceSize ClassUnloading ThreadStackSize ActiveProcessorCount UseContainerSupport \
    TieredCompilation TieredStopAtLevel CICompilerCount CompileCommand CompileOnly CompileThresholdScaling \
    InitialCodeCacheSize SegmentedCodeCache UseCodeCacheFlushing MaxInlineSize MaxInlineLevel FreqInlineSize \
    DoEscapeAnalysis EliminateAllocations EliminateLocks UseSuperWord LoopUnrollLimit UseCountedLoopSafepoints \
    OptimizeStringConcat AutoBoxCacheMax DontCompileHugeMethods UseBiasedLocking UseAVX UseSSE \
    OmitStackTraceInFastThrow ShowCodeDetailsInExceptionMessages HeapDumpOnOutOfMemoryError HeapDumpPath \
    ExitOnOutOfMemoryError CrashOnOutOfMemoryError OnOutOfMemoryError OnError ErrorFile UsePerfData \
    PerfDisableSharedMem DisableAttachMechanism NativeMemoryTracking PreserveFramePointer DebugNonSafepoints \
    SharedArchiveFile ArchiveClassesAtExit UnlockDiagnosticVMOptions UnlockExperimentalVMOptions PrintInlining \
    PrintFlagsFinal PrintCommandLineFlags";

/// Hotplate's own spelling of an option.
pub fn translate(option: &str) -> String {
    let translated = ALIASES.iter().find_map(|&(alias, own)| {
        let takes_value = own.ends_with('=') || own.starts_with("-Xm");
        option.strip_prefix(alias).filter(|rest| takes_value || rest.is_empty()).map(|value| format!("{own}{value}"))
    });
    translated.unwrap_or_else(|| option.into())
}

/// Whether HotSpot knows the option, and a program runs correctly without it.
pub fn is_idle(option: &str) -> bool {
    let (known, name) = match option.strip_prefix("-XX:") {
        Some(setting) => (IDLE_FLAGS, flag_name(setting)),
        None => (IDLE_OPTIONS, option.split(':').next().unwrap_or_default()),
    };
    known.split(' ').any(|known| known == name)
}

/// Of `+Name`, `-Name` or `Name=value`.
pub fn flag_name(setting: &str) -> &str {
    let unsigned = setting.strip_prefix(['+', '-']).unwrap_or(setting);
    unsigned.split('=').next().unwrap_or_default()
}

fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<String> {
    let distance = |name: &&str| strsim::damerau_levenshtein(&typed.to_lowercase(), &name.to_lowercase());
    let nearest = known.min_by_key(distance).filter(|name| distance(name) <= name.len() / 3);
    nearest.map(|name| format!("did you mean '{name}'?"))
}

/// What to tell someone who has named a flag that does not exist.
pub fn advice(typed: &str) -> String {
    let known = Flags::NAMES.iter().copied().chain(IDLE_FLAGS.split(' '));
    suggestion(typed, known).unwrap_or_else(|| format!("the flags are {}", Flags::NAMES.join(", ")))
}

/// The same for an option.
pub fn option_advice(typed: &str) -> String {
    let known = crate::USAGE.split([' ', '\n', '[', ':']).filter(|word| word.starts_with('-'));
    suggestion(typed.split(['=', ':']).next().unwrap_or_default(), known).unwrap_or("--help lists the options".into())
}
