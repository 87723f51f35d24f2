#include "service/service.h"

#include <filesystem>

#include "service/process/signers.h"

namespace fwk::service {
namespace {

WorkerSetup setup_for(const Config& config, const store::DataFolder& folder) {
  locate::Options symbols = config.symbol_search;
  symbols.upload_folder = folder.symbols();
  symbols.folders = config.symbol_folders;
  symbols.cache_folder = folder.symbol_cache();
  return {config.json, config.folder, config.socorro_rules, symbols};
}

}  // namespace

Result<std::unique_ptr<Service>> Service::start(Config config) {
  // What would stop every worker is refused here, by name.
  FWK_CHECK(Signers::load(config));
  for (const std::string& folder : config.symbol_folders) {
    std::error_code ignored;
    if (!std::filesystem::exists(folder, ignored)) {
      return invalid("the symbol folder {} does not exist", folder);
    }
  }
  FWK_TRY(store::Storage storage, store::Storage::open(config.data));
  return std::make_unique<Service>(std::move(config), std::move(storage));
}

Service::Service(Config settings, store::Storage opened)
    : config(std::move(settings)),
      storage(std::move(opened)),
      worker_setup(setup_for(config, storage.folder)),
      tokens(*storage.catalog),
      accounts(*storage.catalog),
      webhooks(*storage.catalog, config, metrics),
      triage(*storage.catalog, webhooks),
      spikes(storage, config, webhooks),
      dispatcher(storage, config, metrics),
      indexer(
          storage, config, metrics,
          [this](store::Sql& sql, std::span<const FinishedJob> batch) {
            return triage.observe(sql, batch);
          },
          [this] {
            dispatcher.wake();
            spikes.note_new_reports();
          }),
      collector(storage, [this] { dispatcher.wake(); }),
      repair(*storage.catalog, config, worker_setup, dispatcher),
      retention(*storage.catalog, config, indexer),
      symbols(worker_setup.symbols, config,
              [this](auto modules) { return repair.symbols_arrived(modules); }),
      reports(storage, config, dispatcher) {
  dispatcher.start(worker_setup, indexer);
}

Service::~Service() {
  dispatcher.stop();
}

}  // namespace fwk::service
