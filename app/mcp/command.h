#ifndef ENGRAM_MCP_COMMAND_H
#define ENGRAM_MCP_COMMAND_H

#include "ops/ops.h"

extern const engram_op engram_op_mcp;

#endif
