#pragma once

#include <functional>

#include "http/multipart.h"
#include "http/router.h"

namespace fwk::http {

using PartReader = std::function<Status(service::Submission&)>;

/// Stores the report that `read` fills in from the request's body, and counts the outcome.
Result<service::Receipt> collect(service::Service& service, Request& request,
                                 const PartReader& read);

/// Adds one part of a form: an annotation, a JSON object of them, or a file.
Status read_part(const Part& part, Source& content, service::Submission& submission);

/// Adds a dump, which may have been compressed on its own, or any other file.
Status attach_file(service::Submission& submission, std::string_view name, Source& content);

}  // namespace fwk::http
