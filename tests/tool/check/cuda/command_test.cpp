// `braid check` from end to end: on the stand-in, and on a GPU if there is one.
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <nlohmann/json.hpp>

#include "support/folder.hpp"

namespace braid::races {
namespace {

using nlohmann::json;

int status_of_shell(const std::string& command) { return WEXITSTATUS(std::system(command.c_str())); }

std::string shell_word(const std::string& path) { return '"' + path + '"'; }

/// The number of the line that ends in this comment.
int marked_line(const std::string& file, const std::string& mark) {
  std::ifstream source{BRAID_PROGRAMS "/" + file};
  int number = 1;
  for (std::string line; std::getline(source, line); ++number) {
    if (line.ends_with("// " + mark) || line.ends_with("# " + mark)) return number;
  }
  return -1;
}

class Command : public testing::Test {
 protected:
  static constexpr int skipped = 77;
  static inline const std::string mistakes = shell_word(BRAID_MISTAKES);

  void use_gpu() {
    static const bool has_gpu = status_of_shell(mistakes + " Nothing") != skipped;
    if (!has_gpu) GTEST_SKIP() << "no GPU";
    environment = scratch = "";
  }

  int run(const std::string& flags, const std::string& program) {
    const int status =
        status_of_shell(environment + ' ' + shell_word(BRAID_COMMAND) + " check " + scratch + ' ' + flags + " -- " +
                        program + " >" + shell_word(folder / "out") + " 2>" + shell_word(folder / "errors"));
    output = text_of("out");
    errors = text_of("errors");
    return status;
  }

  json report(const std::string& program, const std::string& flags = "") {
    const int status = run("--json " + flags, program);
    json document = json::parse(output);
    EXPECT_EQ(document.at("status"), status);
    return document;
  }
  json report_of(const std::string& name, const std::string& flags = "") {
    return report(mistakes + ' ' + name, flags);
  }

  static std::set<std::string> gaps(const json& document) {
    std::set<std::string> ids;
    for (const json& gap : document.at("unchecked")) ids.insert(gap.at("id").get<std::string>());
    return ids;
  }

  [[nodiscard]] std::string text_of(const std::string& name) const {
    const std::vector<char> bytes = test::read_file<char>(folder / name);
    return {bytes.begin(), bytes.end()};
  }

  test::Folder folder;
  // By its name, since the loader splits LD_PRELOAD at spaces.
  std::string environment = "LD_LIBRARY_PATH=" + shell_word(BRAID_STAND_IN_FOLDER) +
                            ":\"$LD_LIBRARY_PATH\" LD_PRELOAD=libcuda.so.1 BRAID_SANITIZER_LIBRARY=libcuda.so.1";
  std::string scratch = "--scratch 4";
  std::string output;
  std::string errors;
};

struct Expected {
  const char* program;
  /// A kernel's name, or else the kind of operation.
  const char* first;
  const char* second;
  const char* cause;
  std::size_t bytes;
  std::set<std::string> gaps = {};
  int count = 1;
};

constexpr std::size_t whole = 4096 * sizeof(int);

const Expected all_mistakes[] = {
    {"NoWait", "produce", "consume", "no-wait", 128},
    {"MemsetWithoutStream", "memset", "consume", "default-stream", whole},
    {"PlainCopyBeforeNonBlockingStream", "copy", "consume", "returned-early", whole},
    {"PlainCopyAfterNonBlockingStream", "produce", "copy", "default-stream", whole},
    {"TwoBlockingStreams", "produce", "consume", "no-wait", whole},
    {"PerThreadStreams", "produce", "consume", "no-wait", whole, {"threads"}},
    {"RecordedTooEarly", "produce", "consume", "early-record", whole},
    {"WaitBeforeRecord", "produce", "consume", "no-record", whole},
    {"NoQuery", "produce", "consume", "no-wait", whole},
    {"DestroyTakenForWait", "produce", "consume", "no-wait", whole},
    {"ReusedWhileRead", "produce", "consume", "no-wait", whole},
    {"SharedWorkspace", "produce", "produce", "no-wait", whole},
    {"HalvesOverlap", "produce", "consume", "no-wait", 4},
    {"Interleaved", "produce", "consume", "no-wait", whole / 8},
    {"ColumnsOverlap", "copy", "consume", "no-wait", whole / 64},
    {"MemsetOfColumns", "memset", "consume", "no-wait", whole / 64},
    {"BoxOverlaps", "copy", "consume", "no-wait", 60},
    {"ReadBesideAtomics", "produce", "consume", "no-wait", 4},
    {"VolatileRead", "produce", "consume", "no-wait", whole},
    {"LaunchLacksItsEvent", "produce", "consume", "no-record", whole},
    {"WaitOnlyInCapture", "produce", "consume", "no-wait", whole},
    {"CopyToVariable", "copy", "consume", "no-wait", 4},
    {"PointerInMemory", "produce", "consume", "no-wait", whole},
    {"Variable", "produce", "consume", "no-wait", 4},
    {"LargeArrays", "produce", "consume", "no-wait", 1 << 16},
    {"AsyncLoad", "produce", "consume", "no-wait", whole},
    {"BulkCopies", "produce", "consume", "no-wait", 256},
    {"TensorMap", "produce", "load_tensor", "no-wait", whole, {"tensor-maps"}},
    {"FreedInAnotherStream", "consume", "free", "no-wait", whole},
    {"UsedBeforeAllocation", "allocation", "consume", "no-wait", whole},
    {"GraphLacksEdge", "produce", "consume", "no-edge", whole, {}, 3},
    {"MemsetNodeOverlaps", "memset", "consume", "no-edge", 4},
    {"ChildGraphLacksEdge", "memset", "consume", "no-edge", whole / 2},
    {"GraphNotAwaited", "copy", "consume", "no-wait", whole / 2},
    {"GraphsKernelNotAwaited", "produce", "consume", "no-wait", whole},
    {"ValueWrittenTooEarly", "produce", "consume", "no-wait", whole, {"no-accesses"}},
    {"ValueAwaitedFirst", "consume", "produce", "no-wait", whole, {"no-accesses", "hidden-order"}},
    {"KernelsThatWaitForEachOther", "produce", "consume", "no-wait", whole, {"no-accesses"}},
    {"SourceRefilled", "copy", "host", "no-host-wait", 1},
    {"DownloadReadEarly", "copy", "host", "no-host-wait", 1},
    {"NeighbourInPage", "copy", "host", "no-host-wait", 1},
    {"RegisteredMemory", "copy", "host", "no-host-wait", 1},
    {"MappedMemory", "produce", "host", "no-host-wait", 1},
    {"ManagedMemory", "produce", "host", "no-host-wait", 1},
    {"PrefetchInNonBlockingStream", "produce", "host", "no-host-wait", 1},
    {"ValueNotPolled", "copy", "host", "no-host-wait", 1, {"hidden-order"}},
    {"SystemCall", "copy", "host", "no-host-wait", 4},
    {"ThreadThatBlocksSignals", "copy", "host", "no-host-wait", 1},
    {"OwnFaultHandler", "copy", "host", "no-host-wait", 1},
    {"HostFunctionInAnotherStream", "copy", "host", "no-host-wait", 1, {"host-function"}},
    {"HostFunctionNotAwaited", "copy", "host", "no-host-wait", 1, {"host-function"}},
};

class CheckProgram : public Command, public testing::WithParamInterface<std::tuple<bool, Expected>> {
 protected:
  void SetUp() override {
    if (std::get<bool>(GetParam())) use_gpu();
  }
};

TEST_P(CheckProgram, HasItsOneRaceUntilItIsFixed) {
  const auto& expected = std::get<Expected>(GetParam());
  const std::string name = expected.program;
  const std::string flags = name == "KernelsThatWaitForEachOther" ? "--patience 50ms" : "--patience 60s";
  const json racy = report_of(name, flags);
  if (racy.at("status") == skipped) GTEST_SKIP() << "needs a GPU and a build for compute capability 9.0";
  ASSERT_EQ(racy.at("status"), 1) << output << errors;
  ASSERT_EQ(racy.at("races").size(), 1U) << output;
  const json& race = racy.at("races").at(0);
  const auto label = [&](const char* side) {
    return race.at(side).at(race.at(side).at("kind") == "kernel" ? "name" : "kind").get<std::string>();
  };
  // A graph's unordered nodes come in any order.
  EXPECT_EQ((std::multiset{label("first"), label("second")}),
            (std::multiset<std::string>{expected.first, expected.second}));
  EXPECT_EQ(race.at("cause"), expected.cause);
  EXPECT_EQ(race.at("memory").at("bytes"), expected.bytes);
  EXPECT_EQ(race.at("count"), expected.count);
  // Not every driver reports a module's variables.
  EXPECT_TRUE(!race.at("memory").at("allocation").is_null() ||
              (std::get<bool>(GetParam()) && name.ends_with("Variable")));
  EXPECT_TRUE(std::ranges::includes(expected.gaps, gaps(racy))) << output;

  const json fixed = report_of(name + " fixed", flags);
  EXPECT_EQ(fixed.at("status"), 0) << output << errors;
  EXPECT_EQ(gaps(fixed), expected.gaps) << output;
}

std::string program_name(const testing::TestParamInfo<CheckProgram::ParamType>& test) {
  return std::get<Expected>(test.param).program;
}
INSTANTIATE_TEST_SUITE_P(StandIn, CheckProgram,
                         testing::Combine(testing::Values(false), testing::ValuesIn(all_mistakes)), program_name);
INSTANTIATE_TEST_SUITE_P(Gpu, CheckProgram, testing::Combine(testing::Values(true), testing::ValuesIn(all_mistakes)),
                         program_name);

class CheckCommand : public Command, public testing::WithParamInterface<bool> {
 protected:
  void SetUp() override {
    if (GetParam()) use_gpu();
  }
  static int line(const char* mark) { return marked_line("mistakes.cu", mark); }
};
INSTANTIATE_TEST_SUITE_P(On, CheckCommand, testing::Bool(),
                         [](const auto& test) { return test.param ? "Gpu" : "StandIn"; });

TEST_P(CheckCommand, GivesTheLinesOfBothOperationsTheirStreamsAndTheAllocation) {
  const json race = report_of("NoWait").at("races").at(0);
  EXPECT_EQ(race.at("first").at("site").at("line"), line("make"));
  EXPECT_EQ(race.at("second").at("site").at("line"), line("use"));
  EXPECT_EQ(race.at("second").at("stream").at("site").at("line"), line("create"));
  EXPECT_EQ(race.at("memory").at("allocation").at("site").at("line"), line("allocate"));
  EXPECT_EQ(race.at("memory").at("allocation").at("offset"), 64);
}

TEST_P(CheckCommand, GivesTheLineAndTheByteOfAHostAccess) {
  const json race = report_of("SourceRefilled").at("races").at(0);
  EXPECT_EQ(race.at("second").at("site").at("line"), line("change"));
  EXPECT_EQ(race.at("second").at("access"), "write");
  EXPECT_EQ(race.at("memory").at("allocation").at("offset"), 28);
  EXPECT_EQ(report_of("SystemCall").at("races").at(0).at("second").at("site").at("line"), line("read"));
}

TEST_P(CheckCommand, KeepsItsFindingsAndTheStatusOfAProgramThatCrashes) {
  const json document = report("sh -c 'ulimit -c 0; exec \"$0\" Crash' " + mistakes);
  EXPECT_EQ(document.at("status"), 128 + SIGSEGV);
  EXPECT_EQ(document.at("races").size(), 2U);
  EXPECT_EQ(gaps(document), std::set<std::string>{"cut-short"});
}

TEST_P(CheckCommand, GoesOnAfterAForkAndAfterADeviceReset) {
  for (const char* program : {"Fork", "Reset"}) {
    const json document = report_of(program);
    EXPECT_EQ(document.at("status"), 1) << output << errors;
    EXPECT_EQ(document.at("races").size(), 1U) << output;
    EXPECT_TRUE(gaps(document).empty()) << output;
  }
}

TEST_P(CheckCommand, CountsOneRaceOverSeveralProcesses) {
  const json document = report("sh -c '\"$0\" Steps & \"$0\" Steps; wait' " + mistakes);
  EXPECT_EQ(document.at("checked").at("processes"), 2);
  ASSERT_EQ(document.at("races").size(), 1U);
  EXPECT_EQ(document.at("races").at(0).at("count"), 10);
}

TEST_P(CheckCommand, FindsNothingAmongThreadsThatKeepToTheirOwnBytes) {
  const json document = report_of("Workers");
  EXPECT_EQ(document.at("status"), 0) << output << errors;
  EXPECT_EQ(document.at("checked").at("kernels"), 600) << output;
}

TEST_P(CheckCommand, ChecksOnlyTheChosenLaunchesOrRange) {
  for (const auto& [flags, races] :
       {std::pair{"--launches 4", 2}, {"--skip 3", 3}, {"--skip 2 --launches 3", 1}, {"--range chosen", 1}}) {
    const json document = report_of("Steps", flags);
    EXPECT_EQ(document.at("races").at(0).at("count"), races) << flags;
    EXPECT_EQ(gaps(document), std::set<std::string>{"outside-window"}) << flags;
  }
  EXPECT_EQ(report_of("Steps", "--range absent").at("status"), 2);
}

TEST_P(CheckCommand, LeavesTheHostAloneIfAsked) {
  const json document = report_of("DownloadReadEarly", "--no-host");
  EXPECT_EQ(document.at("status"), 0);
  EXPECT_EQ(gaps(document), std::set<std::string>{"host-accesses"});
}

TEST_P(CheckCommand, MissesNoAccessOfKernelsThatAreReadBackBesideTheNext) {
  for (const char* flags : {"", "--no-host"}) {
    const json document = report_of("WideKernels", flags);
    ASSERT_EQ(document.at("races").size(), 2U) << output;
    EXPECT_EQ(document.at("races").at(0).at("count"), 3);
    EXPECT_EQ(document.at("races").at(0).at("memory").at("bytes"), 6500 * sizeof(int));
    EXPECT_TRUE(gaps(document).empty()) << output;
  }
}

TEST_P(CheckCommand, PutsOffOnlyALongReadBackAndOnlyWithNoMemoryToWatch) {
  EXPECT_EQ(gaps(report_of("CrashAfterWideKernel", "--no-host")), (std::set<std::string>{"cut-short", "unfinished"}));
  EXPECT_EQ(report_of("CrashAfterWideKernel").at("races").size(), 1U);
  EXPECT_EQ(report("sh -c 'ulimit -c 0; exec \"$0\" Crash' " + mistakes, "--no-host").at("races").size(), 1U);
}

TEST_P(CheckCommand, TheHostMayFillABufferBeforeItEndsAWaitForAValue) {
  const json document = report_of("HostSetsValue");
  EXPECT_EQ(document.at("status"), 0) << output << errors;
  EXPECT_EQ(gaps(document), std::set<std::string>{"hidden-order"});
}

TEST_P(CheckCommand, PointsToAKernelsFlagAndGivesTheRuleThatSuppressesItsRace) {
  const json races = report_of("KernelSetsFlag").at("races");
  ASSERT_EQ(races.size(), 1U) << output;
  EXPECT_EQ(races.at(0).at("flag").at("bytes"), sizeof(int));
  const std::string file = test::written(folder / "known", races.at(0).at("suppression").get<std::string>());
  EXPECT_EQ(report_of("KernelSetsFlag", "--suppressions " + shell_word(file)).at("status"), 0);
  EXPECT_TRUE(report_of("NoWait").at("races").at(0).at("flag").is_null());
}

TEST_P(CheckCommand, NamesAStepThatTouchesWhatItDidNotDeclare) {
  const json document = report_of("Declared");
  EXPECT_EQ(document.at("status"), 1);
  ASSERT_EQ(document.at("undeclared").size(), 1U);
  const json& access = document.at("undeclared").at(0);
  EXPECT_EQ(access.at("step"), "blur");
  EXPECT_EQ(access.at("site").at("line"), 41);
  EXPECT_EQ(access.at("memory").at("bytes"), 12);
  EXPECT_EQ(report_of("Declared fixed").at("status"), 0);
}

class CheckOnStandIn : public Command {};

TEST_F(CheckOnStandIn, StandardOutputIsTheProgramsUnlessJsonGoesThere) {
  const std::string own = "the program's own output\n";
  EXPECT_EQ(run("", mistakes + " Steps"), 1);
  EXPECT_EQ(output, own);
  EXPECT_TRUE(errors.starts_with("braid check: Found 1 race.")) << errors;
  report_of("Steps");
  EXPECT_EQ(errors, own);
  EXPECT_EQ(run("--json -o " + shell_word(folder / "report"), mistakes + " Steps"), 1);
  EXPECT_EQ(output + errors, own);
  EXPECT_EQ(json::parse(text_of("report")).at("races").size(), 1U);
}

TEST_F(CheckOnStandIn, AReportThatCannotBeWrittenGoesToStandardErrorAndKeepsItsStatus) {
  EXPECT_EQ(run("-o /dev/full", mistakes + " NoWait"), 1);
  EXPECT_NE(errors.find("Found 1 race"), std::string::npos) << errors;
  EXPECT_NE(errors.find("/dev/full"), std::string::npos) << errors;
  EXPECT_EQ(run("-o /dev/full", mistakes + " NoWait fixed"), 2);
}

TEST_F(CheckOnStandIn, SuppressedRacesDoNotFailTheCheck) {
  const std::string file = shell_word(test::written(folder / "known", std::string{"race: consume with produce\n"}));
  const json document = report_of("NoWait", "--suppressions " + file);
  EXPECT_EQ(document.at("status"), 0);
  EXPECT_EQ(document.at("suppressed"), 1);
  EXPECT_EQ(run("--suppressions " + file + " -o " + file, "true"), 2);
  EXPECT_EQ(text_of("known"), "race: consume with produce\n");
}

TEST_F(CheckOnStandIn, SaysWhyItCouldNotCheck) {
  const std::string usual = environment;
  for (const auto& [variable, cause] : {std::pair{"STAND_IN_FAULT=busy", "already attached"},
                                        {"STAND_IN_FAULT=no-patches", "could not load braid's patches"},
                                        {"STAND_IN_FAULT=no-memory", "no GPU memory was free"},
                                        {"STAND_IN_FAULT=silent-launches", "no kernel's accesses could be seen"},
                                        {"BRAID_SANITIZER_LIBRARY=/absent", "no Sanitizer library"},
                                        {"BRAID_SANITIZER_LIBRARY=libm.so.6", "lacks sanitizer"},
                                        {"CUDA_INJECTION64_PATH=other.so", "another tool"}}) {
    environment = usual + ' ' + variable;
    EXPECT_EQ(run("--width 1000", mistakes + " NoWait"), 2) << variable;
    EXPECT_NE(errors.find(cause), errors.npos) << errors;
  }
  environment = usual;
  EXPECT_EQ(run("", "true"), 2);
  EXPECT_NE(errors.find("never used a GPU"), errors.npos) << errors;
  EXPECT_EQ(run("", mistakes + " Nothing"), 2);
  EXPECT_EQ(run("", "sh -c 'exit 5'"), 5);
}

TEST_F(CheckOnStandIn, ASignalsHandlerMayExitWhileALaunchWaits) {
  environment += " STAND_IN_FAULT=interrupt";
  const json document = report_of("ExitsOnInterrupt");
  EXPECT_EQ(document.at("status"), 4);
  EXPECT_EQ(document.at("races").size(), 1U);
}

TEST_F(CheckOnStandIn, SaysSoIfPagesCannotBeProtected) {
  environment += " STAND_IN_FAULT=no-protection";
  EXPECT_EQ(gaps(report_of("DownloadReadEarly")), std::set<std::string>{"host-accesses"});
}

TEST_F(CheckOnStandIn, WatchesTheHostWhereFaultsComeWithoutTheirCause) {
  environment += " STAND_IN_FAULT=gvisor";
  for (const auto& [program, access] : {std::pair{"SourceRefilled", "write"}, {"DownloadReadEarly", "read"}}) {
    const json document = report_of(program);
    ASSERT_EQ(document.at("status"), 1) << output;
    EXPECT_EQ(document.at("races").at(0).at("second").at("access"), access);
  }
  EXPECT_EQ(report_of("NeighbourInPage fixed").at("status"), 0);
}

TEST_F(CheckOnStandIn, DeviceMemoryWhoseAllocationWasNotSeenIsNotTakenForPageable) {
  environment += " STAND_IN_FAULT=silent-variables";
  EXPECT_EQ(report_of("CopyToVariable").at("races").size(), 1U);
}

TEST_F(CheckOnStandIn, KnowsTheFirstVersionOfAWaitForAValue) {
  environment += " STAND_IN_FAULT=first-versions";
  EXPECT_EQ(report_of("ValueWrittenTooEarly fixed").at("status"), 0) << output;
}

TEST_F(CheckOnStandIn, KernelsBehindItsOwnCallsAreGivenNoWildPointer) {
  environment += " STAND_IN_FAULT=memset-kernels";
  EXPECT_EQ(report_of("NoWait").at("status"), 1) << errors;
}

TEST_F(CheckOnStandIn, AGraphWhoseNodesAreNotRecognisedIsStillCheckedAgainstOtherWork) {
  for (const std::string fault : {"cloned-nodes", "other-grids", "equal-grids"}) {
    environment += " STAND_IN_FAULT=" + fault;
    const json within = report_of("GraphLacksEdge");
    EXPECT_EQ(within.at("status"), 0) << fault;
    EXPECT_EQ(gaps(within), std::set<std::string>{"graph-edges"}) << fault;
    EXPECT_EQ(report_of("GraphNotAwaited").at("races").size(), 1U) << fault;
    EXPECT_EQ(report_of("GraphsKernelNotAwaited").at("races").size(), 1U) << fault;
    EXPECT_EQ(report_of("GraphsKernelNotAwaited fixed").at("status"), 0) << fault;
  }
}

TEST_F(CheckOnStandIn, ALaunchThatFirstUploadsItsGraphIsCheckedOnce) {
  environment += " STAND_IN_FAULT=uploads";
  EXPECT_EQ(report_of("GraphLacksEdge").at("races").at(0).at("count"), 3);
}

TEST_F(CheckOnStandIn, FindsTheSanitizerLibraryInEitherLayoutOfNvidiasWheels) {
  environment += " BRAID_SANITIZER_LIBRARY= BRAID_NVIDIA_PATH=" + shell_word(folder / "lib");
  for (const std::string place : {"compute-sanitizer", "lib"}) {
    const std::string library = test::written(folder / (place + "/libsanitizer-public.so"), std::string{});
    run("", "printenv BRAID_SANITIZER_LIBRARY");
    EXPECT_EQ(output, library + '\n');
  }
}

TEST_F(CheckOnStandIn, GivesPythonLines) {
  const json races = report("python3 " + shell_word(BRAID_PROGRAMS "/script.py")).at("races");
  ASSERT_EQ(races.size(), 2U) << errors;
  EXPECT_EQ(races.at(0).at("first").at("site").at("line"), marked_line("script.py", "memset"));
  EXPECT_EQ(races.at(0).at("second").at("site").at("line"), marked_line("script.py", "download"));
  EXPECT_EQ(races.at(1).at("second").at("site").at("line"), marked_line("script.py", "look"));
}

class CheckOnGpu : public Command {
 protected:
  void SetUp() override { use_gpu(); }
};

TEST_F(CheckOnGpu, FindsAFlowsUndeclaredAccess) {
  const json undeclared = report(shell_word(BRAID_FLOW)).at("undeclared");
  ASSERT_EQ(undeclared.size(), 1U) << output;
  EXPECT_EQ(undeclared.at(0).at("step"), "Scatter");
  EXPECT_EQ(report(shell_word(BRAID_FLOW) + " fixed").at("status"), 0) << output;
}

TEST_F(CheckOnGpu, FindsNothingInTheExamples) {
  const std::filesystem::path programs = std::filesystem::path{BRAID_COMMAND}.parent_path();
  for (const char* example : {"first_flow", "conjugate_gradients", "graphs_by_hand", "two_products"}) {
    if (!exists(programs / example)) GTEST_SKIP() << example << " was not built";
    EXPECT_EQ(report(shell_word(programs / example), "--launches 5000").at("status"), 0) << example << output;
  }
}

TEST_F(CheckOnGpu, FindsPyTorchsMistakesAtTheirLines) {
  if (status_of_shell("python3 -c 'import torch; torch.cuda.init()' 2>/dev/null") != 0)
    GTEST_SKIP() << "no PyTorch with CUDA";
  for (const std::string name : {"no_wait_stream", "no_record_stream", "early_read", "unready_batch"}) {
    const std::string program = "python3 " + shell_word(BRAID_PROGRAMS "/torch_mistakes.py") + ' ' + name;
    const json races = report(program + " racy").at("races");
    EXPECT_TRUE(std::any_of(races.begin(), races.end(), [&](const json& race) {
      const json& site = race.at("second").at("site");
      return !site.is_null() && site.at("line") == marked_line("torch_mistakes.py", name);
    })) << output;
    EXPECT_EQ(report(program + " fixed").at("status"), 0) << output;
  }
}

}  // namespace
}  // namespace braid::races
