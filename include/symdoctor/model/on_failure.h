#pragma once

namespace symdoctor {

// What the failure of an open means, from the worst to the most harmless.
enum class OnFailure {
  fatal,      // The program stops: `fails`.
  swallowed,  // It goes on, without something that it will need: `fails-later`.
  optional,   // It may never be needed: a note, or `fails-later` where a mismatch is proven.
  probe,      // Nobody cares.
};

}  // namespace symdoctor
