/** The build puts the package's version here. */
export const version: string = process.env.OFFTAPE_BUILD_VERSION ?? "0.0.0";
