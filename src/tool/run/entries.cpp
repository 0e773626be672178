// The functions that the program finds in place of the driver's. Each is a thunk that names a cell and jumps to common
// code, so a call needs no known signature.
#include <dlfcn.h>

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

#include "base/hash.hpp"
#include "base/sanitizers.hpp"
#include "tool/run/dispatcher.hpp"
#include "tool/run/exported_names.hpp"
#include "tool/run/loader.hpp"
#include "tool/run/threads.hpp"

namespace braid::shim {

struct Cell {
  /// Null until first used.
  std::atomic<const Entry*> entry;
  /// Null for a spare thunk, which is handed out by address.
  const char* name;
};

/// Where to jump with the caller's arguments and return address; or null, and what to return.
struct Verdict {
  void* target;
  Word result;
};

/// A driver has some 700 functions, and two addresses for each.
constexpr std::size_t spare_count = 4096;
constexpr std::size_t thunk_bytes = 16;

#pragma GCC visibility push(hidden)
extern "C" {
extern Cell braid_spare_cells[spare_count];
extern std::byte braid_spare_thunks[spare_count * thunk_bytes];
extern Cell braid_dlsym_cell;
extern Cell braid_dlopen_cell;
Verdict braid_enter(Cell& cell, const Registers& registers, const Word* stack) noexcept;
}
#pragma GCC visibility pop

asm(R"(
  .macro braid_export name, cell
    .data
    .balign 8
  \cell: .quad 0, 1f
    .section .rodata
  1: .asciz "\name"
    .text
    .globl \name
    .type \name, @function
  \name:
    endbr64
    lea \cell(%rip), %r11
    jmp braid_common
    .size \name, . - \name
  .endm

  .pushsection .text
  .irp name, )" BRAID_EXPORTED_NAMES R"(
    braid_export \name, .Lcell_\name
  .endr
)"
// A sanitizer calls dlsym before the code that it has instrumented can run.
#if defined(BRAID_ASAN) || defined(BRAID_TSAN)
    "braid_export braid_unused_dlsym, braid_dlsym_cell; braid_export braid_unused_dlopen, braid_dlopen_cell"
#else
    "braid_export dlsym, braid_dlsym_cell; braid_export dlopen, braid_dlopen_cell"
#endif
    R"(
  .globl braid_run_library
  braid_run_library: ret

  .local braid_spare_cells
  .comm braid_spare_cells, 4096 * 16, 16
  .balign 16
  braid_spare_thunks:
  .set .Lspare, 0
  .rept 4096
    endbr64
    lea braid_spare_cells + .Lspare * 16(%rip), %r11
    jmp braid_common
    .balign 16
    .set .Lspare, .Lspare + 1
  .endr

  braid_common:
    .cfi_startproc
    sub $120, %rsp
    .cfi_adjust_cfa_offset 120
    .set .Lplace, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
      movq %\register, .Lplace(%rsp)
      .set .Lplace, .Lplace + 8
    .endr
    mov %r11, %rdi
    mov %rsp, %rsi
    lea 128(%rsp), %rdx
    call braid_enter
    mov %rax, %r11
    mov %rdx, %rax
    .set .Lplace, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7
      movq .Lplace(%rsp), %\register
      .set .Lplace, .Lplace + 8
    .endr
    add $120, %rsp
    .cfi_adjust_cfa_offset -120
    test %r11, %r11
    jz 1f
    jmp *%r11
  1: ret
    .cfi_endproc
  .popsection
)");
static_assert(sizeof(Cell) == 16);

namespace {

constexpr std::string_view export_table_name = "cuGetExportTable";

constinit std::atomic<const Driver*> known_driver = nullptr;

Verdict returning(cu::Result result) { return {nullptr, static_cast<Word>(result)}; }

/// Gives the cell this entry unless another thread has just given it one, and returns the one that it has.
const Entry* fill(Cell& cell, const Entry& entry) {
  const Entry* known = nullptr;
  const auto* made = new Entry{entry};
  if (cell.entry.compare_exchange_strong(known, made)) return made;
  delete made;
  return known;
}

/// Export tables are a private way into the driver, by which work could pass the queue. CUDA's own libraries launch by
/// the public functions; those for ray tracing, video and graphics are not known to.
void note_use_of_export_tables(const Driver& driver, const void* caller) {
  const std::string library = library_name_of(caller);
  for (const char* name : {"libnvoptix", "libnvcuvid", "libnvidia-encode", "libnvidia-opticalflow", "libnvidia-ngx"}) {
    if (library.starts_with(name))
      Dispatcher::of(driver).step_aside(library + " may give the GPU work that braid cannot see");
  }
}

/// What the program gets for one of the driver's functions. It takes no lock, since the caller may hold the loader's.
void* stand_in_for(const Driver& driver, const char* name, void* address, const void* caller) {
  if (name == export_table_name) note_use_of_export_tables(driver, caller);
  const Entry entry = classify(driver, name, address);
  // Classifying looks for names that may not exist.
  dlerror();
  if (entry.kind == Kind::independent) return address;
  const std::size_t first = detail::mix(0, reinterpret_cast<Word>(address));
  for (std::size_t i = 0; i < spare_count; ++i) {
    const std::size_t index = (first + i) % spare_count;
    Cell& cell = braid_spare_cells[index];
    const Entry* known = cell.entry;
    if ((known != nullptr ? known : fill(cell, entry))->address == address)
      return &braid_spare_thunks[index * thunk_bytes];
  }
  Dispatcher::of(driver).step_aside("the driver has more functions than braid has room for");
  return address;
}

/// It calls nothing, since a sanitizer's start-up comes here before its own `strncmp` works.
bool is_drivers(const char* name) {
  return name[0] == 'c' && name[1] == 'u' && ((name[2] >= 'A' && name[2] <= 'Z') || (name[2] == 'd' && name[3] == 'b'));
}

/// Returns whether the driver now leads to braid for a function that braid does not export.
bool redirect(Driver& driver, const void* caller) {
  void* shim = shim_handle();
  bool has_newer = false;
  driver.redirect([&](const char* name, void* address) {
    if (!is_drivers(name)) return address;
    if (void* exported = system_dlsym()(shim, name)) return exported;
    has_newer = has_newer || !std::string_view{name}.starts_with("cudbg");
    return stand_in_for(driver, name, address, caller);
  });
  return has_newer && driver.is_redirected();
}

/// The process's driver, or null if the code at `caller` could have loaded none by that name. The first call loads and
/// redirects it in one step, so no one can find its own functions, however they look. It is too late for that if it is
/// loaded already, unless it is known to be unused.
const Driver* driver_for(const void* caller, const char* name = driver_name, bool is_unused = false) {
  if (known_driver != nullptr) return known_driver;
  with_loader_locked([&] {
    const OpenedDriver opened = known_driver == nullptr ? open_driver(caller, name) : OpenedDriver{};
    // Its constructors may have come here too.
    if (opened.library == nullptr || known_driver != nullptr) return;
    auto* made = new Driver{opened.library};
    // Code that is linked with such a function finds it there.
    if ((is_unused || !opened.was_loaded) && redirect(*made, caller)) make_global(opened.library);
    known_driver = made;
  });
  return known_driver;
}

/// The call itself goes on with the program's return address, which settles its search paths and namespace.
Verdict before_opening(const char* name, int flags, const void* caller) {
  if (!Inside::now() && (flags & RTLD_NOLOAD) == 0 && names_drivers_file(name)) {
    const Inside inside;
    driver_for(caller, name);
  }
  return {next_dlopen(), 0};
}

/// A program may ask for a name that is newer than braid or than the driver, or ask a driver that is not redirected.
Verdict look_up(void* library, const char* name, const void* caller) {
  const Verdict unchanged{reinterpret_cast<void*>(system_dlsym()), 0};
  // The special handles depend on the caller's address, and reach the exported names.
  if (library == RTLD_DEFAULT || library == RTLD_NEXT || !is_drivers(name) || Inside::now()) return unchanged;
  const Inside inside;
  void* its_init = system_dlsym()(library, "cuInit");
  const Driver* driver = its_init != nullptr ? driver_for(caller) : nullptr;
  if (driver == nullptr) return unchanged;
  // Another library may define the name itself, and stand on the driver.
  void* found = system_dlsym()(library, name);
  const bool is_ours = is_in_shim(found != nullptr ? found : its_init);
  void* address = driver->find(name);
  if (!is_ours && (found == nullptr || found != address)) return unchanged;
  return {nullptr, reinterpret_cast<Word>(address != nullptr ? stand_in_for(*driver, name, address, caller) : nullptr)};
}

}  // namespace

/// For a process that has started without this library, where it cannot hide the driver or dlsym. The driver must be
/// loaded first, and unused. Returns whether everyone who opens it will now get braid's functions.
extern "C" [[gnu::visibility("default")]] bool braid_run_take_over() noexcept {
  const Inside inside;
  const Driver* driver = driver_for(__builtin_return_address(0), driver_name, true);
  return driver != nullptr && driver->is_redirected();
}

Verdict braid_enter(Cell& cell, const Registers& registers, const Word* stack) noexcept {
  const Arguments arguments{registers, stack};
  const auto* caller = reinterpret_cast<const void*>(stack[-1]);
  const Entry* entry = cell.entry;
  if (entry == nullptr) {
    if (&cell == &braid_dlsym_cell) return look_up(arguments.at<void*>(0), arguments.at<const char*>(1), caller);
    if (&cell == &braid_dlopen_cell) return before_opening(arguments.at<const char*>(0), arguments.at<int>(1), caller);
  } else if (entry->kind == Kind::independent || (Inside::now() && entry->kind != Kind::finds_entry)) {
    return {entry->address, 0};
  }

  const bool was_inside = Inside::now();
  const Inside inside;
  const Driver* driver = known_driver;
  if (driver == nullptr) driver = driver_for(caller);
  if (driver == nullptr) return returning(cu::stub_library);
  if (entry == nullptr) {
    void* address = driver->find(cell.name);
    // Its cell stays empty, so that each caller comes here.
    if (address != nullptr && cell.name == export_table_name) {
      note_use_of_export_tables(*driver, caller);
      return {address, 0};
    }
    if (address != nullptr) entry = fill(cell, classify(*driver, cell.name, address));
    dlerror();
    if (entry == nullptr) return returning(cu::not_found);
  }
  if (entry->kind == Kind::finds_entry) {
    const cu::Result result = entry->call(arguments);
    void** found = arguments.at<void**>(1);
    if (result == cu::success && *found != nullptr)
      *found = stand_in_for(*driver, arguments.at<const char*>(0), *found, caller);
    return returning(result);
  }
  if (entry->kind == Kind::independent || was_inside) return {entry->address, 0};
  const Outcome outcome = Dispatcher::of(*driver).dispatch(*entry, arguments);
  return outcome ? returning(*outcome) : Verdict{entry->address, 0};
}

}  // namespace braid::shim
