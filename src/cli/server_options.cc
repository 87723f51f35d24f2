#include "cli/server_options.h"

#include "store/data_folder.h"

namespace fwk::cli {

std::vector<Argument> ServerOptions::arguments(std::vector<Argument> own) {
  own.insert(own.begin(),
             {{"--data", &data_, "The server's folder; ~/.local/share/faultwake by default", "DIR"},
              {"--config", &config_, "The server's settings, as TOML", "FILE"}});
  return own;
}

Result<service::Config> ServerOptions::load() const {
  FWK_TRY(service::Config config, service::Config::load(config_));
  if (!data_.empty()) config.data = data_;
  if (config.data.empty()) {
    FWK_TRY(config.data, store::DataFolder::default_path());
  }
  return config;
}

}  // namespace fwk::cli
