#include "table/workbook/xml.hpp"

#include <expat.h>
#include <fmt/format.h>

#include <exception>
#include <memory>
#include <vector>

#include "base/phrase.hpp"
#include "base/words.hpp"
#include "evinet/error.hpp"
#include "table/limits.hpp"

namespace evinet {
namespace {

constexpr char kAfterNamespace = ' ';

std::string_view local_name(std::string_view name) { return name.substr(name.rfind(kAfterNamespace) + 1); }

class XmlReader {
 public:
  XmlReader(const XmlVisitor& visitor, const std::string& source, std::string_view part)
      : visitor_(visitor), source_(source), part_(part) {
    if (!parser_) throw std::bad_alloc();
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), handle<&XmlReader::start>, handle<&XmlReader::end>);
    XML_SetCharacterDataHandler(parser_.get(), handle<&XmlReader::characters>);
    XML_SetStartDoctypeDeclHandler(parser_.get(), handle<&XmlReader::doctype>);
  }

  void read(const ByteSource& bytes) {
    std::string piece(1 << 16, '\0');
    for (bool last = false; !last;) {
      const std::size_t count = bytes(piece);
      last = count == 0;
      // Expat holds an unfinished tag, and scans it again with each piece.
      untagged_bytes_ += count;
      if (untagged_bytes_ > kMaxLineBytes + piece.size()) {
        refuse(fmt::format("has a tag or a text longer than the limit of {} bytes", kMaxLineBytes));
      }
      if (XML_Parse(parser_.get(), piece.data(), static_cast<int>(count), last ? 1 : 0) == XML_STATUS_OK) continue;
      if (failure_) std::rethrow_exception(failure_);
      refuse(fmt::format("is not XML: {}", XML_ErrorString(XML_GetErrorCode(parser_.get()))));
    }
  }

 private:
  /// No exception may pass through Expat, which is C.
  template <auto member, class... Arguments>
  static void handle(void* self, Arguments... arguments) {
    auto& reader = *static_cast<XmlReader*>(self);
    if (reader.failure_) return;
    try {
      (reader.*member)(arguments...);
    } catch (...) {
      reader.failure_ = std::current_exception();
      XML_StopParser(reader.parser_.get(), XML_FALSE);
    }
  }

  void start(const char* name, const char** attributes) {
    if (open_.size() > kMaxXmlDepth) refuse(fmt::format("is nested more than the limit of {} deep", kMaxXmlDepth));
    open_.emplace_back(local_name(name));
    visitor_.start({open_.back(), open_[open_.size() - 2], attributes});
    forget_text();
  }
  void end(const char* /*name*/) {
    visitor_.end(open_.back(), open_[open_.size() - 2], text_);
    open_.pop_back();
    forget_text();
  }
  void characters(const char* text, int size) { text_.append(text, size); }
  void doctype(const char* /*name*/, const char* /*system*/, const char* /*id*/, int /*subset*/) const {
    refuse("declares a document type");
  }

  void forget_text() {
    text_.clear();
    untagged_bytes_ = 0;
  }
  [[noreturn]] void refuse(std::string_view fault) const {
    refuse_workbook(source_, fmt::format("{} {}", printable(part_), fault));
  }

  const XmlVisitor& visitor_;
  const std::string& source_;
  std::string_view part_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{XML_ParserCreateNS(nullptr, kAfterNamespace),
                                                                       &XML_ParserFree};
  std::vector<std::string> open_ = {""};  ///< The elements that are open, after one to be the root's parent.
  std::string text_;
  std::size_t untagged_bytes_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

std::string_view XmlTag::operator[](std::string_view attribute) const {
  for (const char* const* pair = attributes; *pair != nullptr; pair += 2) {
    if (local_name(pair[0]) == attribute) return pair[1];
  }
  return "";
}

void read_xml(const ByteSource& bytes, const XmlVisitor& visitor, const std::string& source, std::string_view part) {
  XmlReader(visitor, source, part).read(bytes);
}

void refuse_workbook(std::string_view source, std::string_view fault) {
  throw InputError(std::string(source), phrase("the workbook is damaged: {}.", fault),
                   phrase("Copy it again, or open it and save it anew."));
}

}  // namespace evinet
