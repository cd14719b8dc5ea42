#include "workflow/view_server.hpp"

#include <httplib.h>

#include <future>
#include <random>

#include "parcella/core/error.hpp"

namespace parcella {
namespace {

constexpr const char* kLoopback = "127.0.0.1";
constexpr std::size_t kLargestBody = 16 << 20;
constexpr const char* kText = "text/plain; charset=utf-8";

/// 128 bits from the system's source of randomness.
std::string new_token() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

/// Takes as long wherever they differ.
bool is_same_secret(const std::string& given, const std::string& secret) {
  if (given.size() != secret.size()) return false;
  int difference = 0;
  for (std::size_t i = 0; i < secret.size(); ++i) difference |= given[i] ^ secret[i];
  return difference == 0;
}

/// Any port will do, since a tunnel may have another. The name is what stops DNS rebinding.
bool is_local(std::string_view host) {
  if (const std::size_t last = host.find_last_not_of("0123456789");
      last != host.npos && host[last] == ':')
    host = host.substr(0, last);
  return host == kLoopback || host == "localhost" || host == "[::1]";
}

struct Refusal {
  int status;
  const char* message;
};

/// From the headers alone, before any of the body is read.
std::optional<Refusal> screen(const httplib::Request& request, const std::string& token) {
  const std::string host = request.get_header_value("Host");
  if (!is_local(host))
    return {{403, "This viewer answers only at localhost; reach it through an SSH tunnel."}};
  if (request.has_header("Origin") && request.get_header_value("Origin") != "http://" + host)
    return {{403, "This viewer answers only its own page."}};
  if (!is_same_secret(request.get_param_value("token"), token))
    return {{403, "The token is missing or wrong; open the whole address that Parcella printed."}};
  if (request.method != "GET" && request.method != "POST")
    return {{405, "This viewer takes only GET and POST."}};
  // The limit on a body's size holds only for one that is sent as it is.
  if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding") ||
      (request.method == "POST" && !request.has_header("Content-Length")))
    return {{411, "Send the body uncompressed, with its Content-Length."}};
  if (request.has_header("Range")) return {{400, "This viewer sends no ranges."}};
  return std::nullopt;
}

/// Through a provider, which is not compressed: Brotli would take a minute over a large page.
void send(httplib::Response& response, std::string body, const std::string& content_type) {
  if (body.empty()) return response.set_content("", content_type);
  const auto held = std::make_shared<const std::string>(std::move(body));
  response.set_content_provider(
      held->size(), content_type,
      [held](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        return sink.write(held->data() + offset, length);
      });
}

void refuse(httplib::Response& response, int status, const std::string& message) {
  response.status = status;
  response.set_content(message, kText);
}

httplib::Server::Handler handler_of(const LocalServer::Route& route) {
  return [route](const httplib::Request& request, httplib::Response& response) {
    try {
      send(response, route.answer({{request.params.begin(), request.params.end()}, request.body}),
           route.content_type);
    } catch (const InputError& error) {
      refuse(response, 400, error.what());
    } catch (const std::exception& error) {
      refuse(response, 500, error.what());
    }
  };
}

void explain_error(const httplib::Request& /*request*/, httplib::Response& response) {
  if (!response.body.empty()) return;
  refuse(response, response.status,
         response.status == 413
             ? fmt::format("The request is over {} MB; save, and go on from the new result.",
                           kLargestBody >> 20)
         : response.status == 404 ? "This viewer has no such page."
                                  : "The request is malformed.");
}

}  // namespace

struct LocalServer::State {
  httplib::Server server;
  std::string token = new_token();
  int port = 0;
  std::future<bool> listening;
};

LocalServer::LocalServer(const std::vector<Route>& routes, int port)
    : state_(std::make_unique<State>()) {
  httplib::Server& server = state_->server;
  server.set_payload_max_length(kLargestBody);
  // So that the unread body of a refused request is never taken for the next request.
  server.set_keep_alive_max_count(1);
  server.set_keep_alive_timeout(1);
  server.set_tcp_nodelay(true);
  // The default, SO_REUSEPORT, would share the port with a second viewer.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"Referrer-Policy", "same-origin"}});
  server.set_pre_routing_handler(
      [token = state_->token](const httplib::Request& request, httplib::Response& response) {
        const auto refusal = screen(request, token);
        if (!refusal) return httplib::Server::HandlerResponse::Unhandled;
        refuse(response, refusal->status, refusal->message);
        return httplib::Server::HandlerResponse::Handled;
      });
  server.set_error_handler(httplib::Server::Handler(explain_error));
  for (const Route& route : routes) {
    route.is_post ? server.Post(route.path, handler_of(route))
                  : server.Get(route.path, handler_of(route));
  }
  state_->port = port == 0                              ? server.bind_to_any_port(kLoopback)
                 : server.bind_to_port(kLoopback, port) ? port
                                                        : -1;
  if (state_->port < 0) fail("port {} is taken or not allowed; give another `port`, or none", port);
  state_->listening =
      std::async(std::launch::async, [&server] { return server.listen_after_bind(); });
}

LocalServer::~LocalServer() {
  // `stop` does nothing until the server has started to listen.
  while (!state_->server.is_running() &&
         state_->listening.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout) {
  }
  state_->server.stop();
  state_->listening.wait();
}

std::string LocalServer::url() const {
  return fmt::format("http://{}:{}/?token={}", kLoopback, state_->port, state_->token);
}

}  // namespace parcella
