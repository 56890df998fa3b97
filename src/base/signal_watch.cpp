#include "base/signal_watch.hpp"

#include <sys/signalfd.h>
#include <unistd.h>

#include <system_error>

namespace gpubench {

SignalWatch::SignalWatch() {
  sigset_t watched;
  sigemptyset(&watched);
  sigaddset(&watched, SIGINT);
  sigaddset(&watched, SIGTERM);
  // Schedulers send some of these before they end a job. A signal that is ignored, as under nohup,
  // is left out, since blocking it would make it arrive after all.
  for (const int signal : {SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction action{};
    checked(sigaction(signal, nullptr, &action), "asking how a signal is handled");
    if (action.sa_handler != SIG_IGN) {
      sigaddset(&watched, signal);
    }
  }
  descriptor_ = Descriptor(
      checked(signalfd(-1, &watched, SFD_NONBLOCK | SFD_CLOEXEC), "watching for signals"));
  if (const int error = pthread_sigmask(SIG_BLOCK, &watched, &previous_mask_); error != 0) {
    throw std::system_error(error, std::generic_category(), "holding back signals");
  }
}

SignalWatch::~SignalWatch() {
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

std::optional<int> SignalWatch::received() {
  signalfd_siginfo signal{};
  while (read(descriptor(), &signal, sizeof signal) > 0) {
    first_ = first_.value_or(static_cast<int>(signal.ssi_signo));
  }
  return first_;
}

void SignalWatch::throw_if_received() {
  if (const auto signal = received()) {
    throw Interrupted(*signal);
  }
}

std::optional<int> SignalWatch::release() {
  const auto signal = received();
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
  return signal;
}

}  // namespace gpubench
