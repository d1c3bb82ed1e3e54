#pragma once

// All of the public API.
#include "evinet/ask.hpp"
#include "evinet/batch.hpp"
#include "evinet/cross_validation.hpp"
#include "evinet/devices.hpp"
#include "evinet/error.hpp"
#include "evinet/export.hpp"
#include "evinet/fit.hpp"
#include "evinet/model.hpp"
#include "evinet/option_table.hpp"
#include "evinet/phrase.hpp"
#include "evinet/report.hpp"
#include "evinet/suggest.hpp"
#include "evinet/table.hpp"
#include "evinet/version.hpp"
