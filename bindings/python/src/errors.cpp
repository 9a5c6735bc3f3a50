// Statuses become the exceptions of pantile._errors, and the log goes to `warnings` and `logging`.
//
// The library logs while it holds locks, for which a thread that has the GIL may be waiting. So the callback only keeps
// the message, and Python hears of it after the call.
#include "core.hpp"

#include <cstring>

namespace pantile {
namespace {

thread_local std::vector<std::pair<pnt_log_level, std::string>> logged;

void keep_message(pnt_log_level level, const char *message, void *) noexcept {
  try {
    if (level != PNT_LOG_PROGRESS) logged.emplace_back(level, message);
  } catch (const std::bad_alloc &) {
    // A message is not worth a failure.
  }
}

nb::object errors() { return nb::module_::import_("pantile._errors"); }

nb::object access_of(const pnt_access_info *access) {
  if (!access) return nb::none();
  auto axes = [](const int64_t *at, size_t depth) { return nb::tuple(nb::cast(std::vector<int64_t>(at, at + depth))); };
  return errors().attr("Access")("action"_a = access->action, "file"_a = text_of(access->file), "line"_a = access->line,
                                 "team"_a = axes(access->team, access->team_depth),
                                 "thread"_a = axes(access->thread, access->thread_depth),
                                 "lane"_a = access->lane < 0 ? nb::none() : nb::cast(access->lane));
}

nb::list last_findings() {
  nb::list findings;
  for (size_t i = 0; const pnt_finding_info *each = pnt_last_finding(i); ++i)
    findings.append(errors().attr("Finding")(
        "kind"_a = each->kind, "array"_a = text_of(each->array), "element"_a = text_of(each->element),
        "access"_a = access_of(each->access), "earlier"_a = access_of(each->earlier), "count"_a = each->count,
        "same_value"_a = each->same_value, "cure"_a = text_of(each->cure), "text"_a = text_of(each->text)));
  return findings;
}

nb::object exception_for(pnt_status status, const char *message) {
  nb::object text = text_of(message);
  return errors().attr("BY_STATUS")[nb::int_(int(status))](text);
}

nb::object last_exception(pnt_status status) {
  pnt_scratch needed[2];
  pnt_last_scratch_needed(needed);
  nb::object exception = exception_for(status, pnt_last_error());
  if (status == PNT_ERROR_FINDINGS) exception.attr("findings") = last_findings();
  if (status == PNT_ERROR_SCRATCH) {
    nb::dict by_level;
    for (int level = 0; level < 2; ++level)
      by_level[nb::int_(level)] = nb::make_tuple(needed[level].per_team, needed[level].per_thread);
    exception.attr("needed") = by_level;
  }
  return exception;
}

void set_exception(nb::handle exception) { PyErr_SetObject(exception.type().ptr(), exception.ptr()); }

void translate(const std::exception_ptr &thrown, void *) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Refusal &refusal) {
    set_exception(exception_for(PNT_ERROR_ARGUMENT, refusal.what()));
  }
}

} // namespace

nb::object text_of(const char *text) {
  if (!text) return nb::none();
  PyObject *decoded = PyUnicode_DecodeUTF8(text, Py_ssize_t(strlen(text)), "replace");
  if (!decoded) throw nb::python_error();
  return nb::steal(decoded);
}

void check(pnt_status status) {
  if (status == PNT_OK && logged.empty()) return;
  // This comes first, since a handler of the log may call the library.
  nb::object exception = status == PNT_OK ? nb::object() : last_exception(status);
  for (const auto &[level, message] : std::exchange(logged, {}))
    errors().attr("log")(int(level), text_of(message.c_str()));
  if (!exception.is_valid()) return;
  set_exception(exception);
  throw nb::python_error();
}

void bind_errors(nb::module_ &) {
  pnt_log_set(keep_message, nullptr);
  nb::register_exception_translator(translate);
}

} // namespace pantile
