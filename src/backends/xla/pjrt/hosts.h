// A client that spans hosts. The plugin moves tensors between them by itself, once it has found them through us.
#pragma once

#include <pjrt_c_api.h>

#include <span>
#include <vector>

#include "ranks/ranks.h"

namespace tightfit::pjrt {

// Serves the client's key-value callbacks from the ranks' entries.
void serve_key_values(Ranks& ranks, PJRT_Client_Create_Args& args);

// Every host's device ids, in the ranks' order. Refuses hosts that the plugin has not joined into one set.
std::vector<int> ids_of_all_hosts(Ranks& ranks, std::span<const int> own);

}  // namespace tightfit::pjrt
