#include "tool/trace/sqlite_database.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <new>
#include <system_error>

#include "tool/text/printable.hpp"

namespace braid::trace {
namespace {

/// From SQLite's file format: the header, and the least that a row takes.
constexpr std::string_view magic{"SQLite format 3\0", 16};
constexpr std::size_t header_bytes = 100;
constexpr std::size_t page_size_at = 16;
constexpr std::size_t change_counter_at = 24;
constexpr std::size_t page_count_at = 28;
constexpr std::size_t count_valid_for_at = 92;
constexpr std::int64_t min_row_bytes = 6;

/// A scan takes one instruction a column, and text grows by half from UTF-16; these leave room to spare.
constexpr std::int64_t max_instructions_a_byte = 16;
constexpr std::int64_t max_yield_a_byte = 2;
constexpr std::int64_t allowance = 1 << 20;
constexpr int instructions_a_check = 10'000;
constexpr int max_value_bytes = 64 << 20;
constexpr std::uint64_t rows_a_report = 1U << 14U;

constexpr const char* endless = "is a corrupt database: it yields more than a file of its size can hold";

std::int64_t big_endian(std::string_view bytes) {
  std::int64_t value = 0;
  for (const char byte : bytes) value = value * 256 + static_cast<unsigned char>(byte);
  return value;
}

/// `immutable` keeps SQLite from locking the file and from looking for a journal or making one.
std::string uri_of(const std::filesystem::path& path) {
  std::string uri = "file://";
  for (const char c : std::filesystem::absolute(path).string())
    uri += c == '/' ? "/" : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  return uri + "?immutable=1";
}

std::string_view text_of(sqlite3_stmt* statement, int index) {
  if (sqlite3_column_type(statement, index) != SQLITE_TEXT) return {};
  const unsigned char* const text = sqlite3_column_text(statement, index);
  return {reinterpret_cast<const char*>(text), static_cast<std::size_t>(sqlite3_column_bytes(statement, index))};
}

}  // namespace

void Database::Close::operator()(sqlite3* connection) const { sqlite3_close(connection); }
void Database::Close::operator()(sqlite3_stmt* statement) const { sqlite3_finalize(statement); }

Database::Database(std::filesystem::path path, const Builder& builder, Progress progress)
    : path_(std::move(path)), builder_(builder), progress_(std::move(progress)) {
  check_header();
  bytes_left_ = max_yield_a_byte * file_bytes_ + allowance;
  instructions_left_ = max_instructions_a_byte * file_bytes_ + allowance;
  open();
}

void Database::check_header() {
  std::error_code error;
  file_bytes_ = static_cast<std::int64_t>(std::filesystem::file_size(path_, error));
  if (error == std::errc::not_supported) builder_.refuse("is not an ordinary file, which an SQLite export must be");
  if (error) builder_.refuse("cannot be opened: " + error.message());
  std::ifstream file{path_, std::ios::binary};
  if (!file) builder_.refuse("cannot be opened: " + std::generic_category().message(errno));
  std::array<char, header_bytes> bytes{};
  file.read(bytes.data(), bytes.size());
  const std::string_view header{bytes.data(), static_cast<std::size_t>(file.gcount())};
  if (!header.starts_with(magic)) builder_.refuse("is not an SQLite database");
  if (header.size() < header_bytes) builder_.refuse("is truncated: it ends within the database's header");

  page_bytes_ = big_endian(header.substr(page_size_at, 2));
  if (page_bytes_ == 1) page_bytes_ = 65536;
  const bool counted = header.substr(change_counter_at, 4) == header.substr(count_valid_for_at, 4);
  const std::int64_t whole = page_bytes_ * big_endian(header.substr(page_count_at, 4));
  if (counted && file_bytes_ < whole)
    builder_.refuse(fmt::format("is truncated: it has {} of its {} bytes", file_bytes_, whole));
}

void Database::open() {
  sqlite3* connection = nullptr;
  const int status = sqlite3_open_v2(uri_of(path_).c_str(), &connection,
                                     SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  check(status);
  check(sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr));
  for (const int feature :
       {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER})
    check(sqlite3_db_config(connection, feature, 0, nullptr));
  check(sqlite3_drop_modules(connection, nullptr));
  sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, max_value_bytes);
  sqlite3_progress_handler(
      connection, instructions_a_check,
      [](void* left) { return (*static_cast<std::int64_t*>(left) -= instructions_a_check) < 0 ? 1 : 0; },
      &instructions_left_);
  step(prepare("PRAGMA cell_size_check = ON"));
  step(prepare("PRAGMA mmap_size = 0"));
  // Otherwise the file's header chooses the size of the cache.
  step(prepare("PRAGMA cache_size = -2000"));
}

void Database::check(int status) const {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  if (status == SQLITE_NOMEM) throw std::bad_alloc{};
  if (status == SQLITE_INTERRUPT) builder_.refuse(endless);
  if (status == SQLITE_TOOBIG) builder_.refuse(fmt::format("holds a value of more than {} MiB", max_value_bytes >> 20));
  const bool corrupt = status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
  builder_.refuse(fmt::format("{}: {}", corrupt ? "is a corrupt database" : "cannot be read",
                              printable(sqlite3_errmsg(connection_.get()))));
}

Database::Statement Database::prepare(const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr));
  return Statement{statement};
}

bool Database::step(const Statement& statement) {
  const int status = sqlite3_step(statement.get());
  check(status);
  if (progress_ && ++rows_ % rows_a_report == 0) {
    int pages = 0;
    int unused = 0;
    sqlite3_db_status(connection_.get(), SQLITE_DBSTATUS_CACHE_MISS, &pages, &unused, 0);
    progress_(path_, std::min(1.0, static_cast<double>(pages * page_bytes_) / static_cast<double>(file_bytes_)));
  }
  return status == SQLITE_ROW;
}

void Database::spend(std::int64_t bytes) {
  bytes_left_ -= bytes;
  if (bytes_left_ < 0) builder_.refuse(endless);
}

bool Database::has_table_starting(std::string_view prefix) {
  return step(prepare(fmt::format("SELECT 1 FROM sqlite_master WHERE instr(name, '{}') = 1", prefix)));
}

/// Generated columns, which could compute anything, are not listed and so are never read.
std::vector<std::string> Database::columns_of(const std::string& table) {
  if (step(prepare(
          fmt::format("SELECT 1 FROM sqlite_master WHERE type = 'view' AND name = '{}' COLLATE NOCASE", table))))
    builder_.refuse("has " + table +
                    " as a view, where Nsight Systems writes a table; braid does not run a file's views");
  std::vector<std::string> columns;
  const Statement listing = prepare(fmt::format("PRAGMA table_info({})", table));
  while (step(listing)) columns.emplace_back(text_of(listing.get(), 1));
  return columns;
}

Database::Scan::Scan(Database& database, std::string table)
    : database_(database), table_(std::move(table)), available_(database.columns_of(table_)) {}

Database::Column Database::Scan::column(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::ranges::find(available_, name) == available_.end()) continue;
    selection_ += fmt::format(", [{}]", name);
    return {database_, statement_, ++selected_};
  }
  return {database_, statement_, 0};
}

Database::Column Database::Scan::required(const char* name) {
  const Column found = column({name});
  if (found.index_ == 0 && !available_.empty())
    database_.builder_.refuse(fmt::format("has no column {} in its table {}", quote(name), table_));
  return found;
}

bool Database::Scan::next() {
  if (available_.empty()) return false;
  if (!statement_) statement_ = database_.prepare(fmt::format("SELECT {} FROM {} NOT INDEXED", selection_, table_));
  database_.spend(min_row_bytes);
  return database_.step(statement_);
}

std::optional<std::int64_t> Database::Column::number() const {
  const int type = sqlite3_column_type(statement_->get(), index_);
  if (type != SQLITE_INTEGER && type != SQLITE_FLOAT) return std::nullopt;
  return sqlite3_column_int64(statement_->get(), index_);
}

std::string_view Database::Column::text() const {
  const std::string_view text = text_of(statement_->get(), index_);
  database_->spend(static_cast<std::int64_t>(text.size()));
  return text;
}

}  // namespace braid::trace
