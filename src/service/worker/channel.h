#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace fwk::service {

/// A worker has its socket under this number.
inline constexpr int kWorkerSocket = 3;

Status send_message(int socket, std::string_view message);

/// While it waits it calls `keep_waiting` a few times a second, if that is set, and gives up on an
/// error from it. Fails with kNotFound if the other end has gone.
Result<std::string> receive_message(int socket, const std::function<Status()>& keep_waiting = {});

}  // namespace fwk::service
