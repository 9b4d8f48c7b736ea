// Fine-tunes a model on examples/tickets.csv, then says which team should answer each of two new messages.
#include <tightfit/tightfit.h>

#include <algorithm>
#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 4) throw tightfit::InputError("usage: route_tickets MODEL_FOLDER TICKETS_CSV RUN_FOLDER");
  tightfit::TrainOptions options;
  options.model = argv[1];
  options.train = {argv[2]};
  options.columns.text = {"message"};
  options.columns.label = {"team"};
  options.optimisation.lr = 2e-4;
  options.out = argv[3];
  std::cout << "accuracy " << tightfit::train(options).metrics.at("accuracy") << '\n';

  tightfit::Predictor predictor({.models = {options.out}});
  const std::vector<std::string> teams = predictor.outputs();
  for (const std::string_view message : {"You charged my card twice.", "Where is my parcel?"}) {
    const std::vector<float> scores = predictor.predict({&message, 1}).scores;
    std::cout << teams[std::ranges::max_element(scores) - scores.begin()] << ": " << message << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
