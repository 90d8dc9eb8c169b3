export { GavelError, Undecided, binary } from "./command.mjs";
