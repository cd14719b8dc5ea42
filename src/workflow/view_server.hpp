#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

namespace parcella {

/// An HTTP server for one user of this machine. It has no access to files: all that it sends comes
/// from its routes.
class LocalServer {
 public:
  struct Request {
    std::map<std::string, std::string> query;
    std::string body;
  };
  struct Route {
    bool is_post;
    std::string path;
    std::string content_type;
    /// Called on several threads at once. An InputError's message goes to the client.
    std::function<std::string(const Request&)> answer;
  };

  /// Listens until it is destroyed. Port 0 is any free one.
  LocalServer(const std::vector<Route>& routes, int port);
  ~LocalServer();

  /// Of the path "/", with the token that each request needs.
  std::string url() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace parcella
